-- Extends the lease, even one that has run out, unless someone else has claimed the run. 0 ms gives it up.
local run = KEYS[1]
local token, id, leaseMs = ARGV[1], ARGV[2], tonumber(ARGV[3])

if not holds(run, token) then
  return 0
end
if leaseMs == 0 then
  offer(id)
else
  redis.call('ZREM', readyKey(redis.call('HGET', run, 'slot')), id)
  redis.call('ZADD', LIVE, now() + leaseMs, id)
end
return 1
