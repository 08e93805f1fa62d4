-- Put before every other script.

local function now()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Runs the commands packed into ARGV from `at` on, each as its length and then its words.
local function apply(at)
  while at <= #ARGV do
    local length = tonumber(ARGV[at])
    redis.call(unpack(ARGV, at + 1, at + length))
    at = at + length + 1
  end
end

-- The fence: only the newest token may write, and nobody may once the run has ended.
local function holds(run, token)
  local state = redis.call('HMGET', run, 'token', 'ending')
  return state[1] == token and not state[2]
end

-- The keys that a script finds as it goes, as in keys.ts. They share the hash tag of those that it is given.
local LIVE, SIGNALS, TURNS, UNFINISHED = '{sb}:live', '{sb}:signals', '{sb}:turns', '{sb}:unfinished'
local function runKey(id) return '{sb}:run:' .. id end
local function laneKey(lane) return '{sb}:lane:' .. lane end
local function readyKey(slot) return '{sb}:ready:' .. slot end

-- Puts a live run that nobody holds in line for a slot. Repositories take turns: each run goes one place
-- behind its repository's last, or behind the run that was served last. One that has begun goes first.
local function offer(id)
  local state = redis.call('HMGET', runKey(id), 'slot', 'repo', 'token')
  local turn = 0
  if not state[3] then
    local turns = redis.call('HMGET', TURNS, 'served', state[2])
    turn = math.max(tonumber(turns[1] or 0), tonumber(turns[2] or 0)) + 1
    redis.call('HSET', TURNS, state[2], turn)
  end
  redis.call('HSET', runKey(id), 'offeredAt', now())
  redis.call('ZADD', LIVE, '+inf', id)
  redis.call('ZADD', readyKey(state[1]), turn, id)
  redis.call('PUBLISH', SIGNALS, 'ready')
end

-- Records an ending and takes the run out of its lane.
local function finish(id, ending)
  local state = redis.call('HMGET', runKey(id), 'lane', 'repo', 'slot')
  redis.call('HSET', runKey(id), 'ending', ending, 'endedAt', now())
  redis.call('ZREM', LIVE, id)
  redis.call('ZREM', readyKey(state[3]), id)
  redis.call('LREM', laneKey(state[1]), 1, id)
  redis.call('HINCRBY', UNFINISHED, 'all', -1)
  if redis.call('HINCRBY', UNFINISHED, state[2], -1) == 0 then
    redis.call('HDEL', UNFINISHED, state[2])
    redis.call('HDEL', TURNS, state[2])
  end
  redis.call('ZADD', '{sb}:ended', now(), id)
  redis.call('PUBLISH', SIGNALS, 'lane:' .. state[1])
  return laneKey(state[1])
end
