-- Records the ending, runs the commands and makes the lane's next run live. Returns that run's id or ''.
local run, lane, live = KEYS[1], KEYS[2], KEYS[3]
local token, id, ending = ARGV[1], ARGV[2], ARGV[3]

if not holds(run, token) then
  return nil
end
redis.call('HSET', run, 'ending', ending, 'endedAt', now())
redis.call('ZREM', live, id)
redis.call('LREM', lane, 1, id)
apply(4)

local following = redis.call('LINDEX', lane, 0)
if following then
  redis.call('ZADD', live, now(), following)
end
return following or ''
