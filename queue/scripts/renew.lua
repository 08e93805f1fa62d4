local run, live = KEYS[1], KEYS[2]
local token, id, leaseMs = ARGV[1], ARGV[2], tonumber(ARGV[3])

if not holds(run, token) then
  return 0
end
redis.call('HSET', run, 'heldUntil', now() + leaseMs)
redis.call('ZADD', live, now() + leaseMs, id)
return 1
