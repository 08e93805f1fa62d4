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
