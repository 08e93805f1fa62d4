-- Asks an unfinished run to stop. Returns 1 if there is one. An urgent stop replaces a gentle one.
local run = KEYS[1]
local id, stop, isUrgent = ARGV[1], ARGV[2], ARGV[3] == '1'

local state = redis.call('HMGET', run, 'lane', 'ending', 'slot', 'token')
if not state[1] or state[2] then
  return 0
end
redis.call(isUrgent and 'HSET' or 'HSETNX', run, 'stop', stop)
-- One that has not begun will do no work, so it need not wait for a slot.
if not state[4] then
  redis.call('HSET', run, 'slot', 'none')
  if redis.call('ZREM', readyKey(state[3]), id) == 1 then
    redis.call('ZADD', readyKey('none'), 0, id)
    redis.call('PUBLISH', SIGNALS, 'ready')
  end
end
redis.call('PUBLISH', SIGNALS, 'lane:' .. state[1])
return 1
