-- Takes the lease on a live run that nobody holds. Returns the new fencing token and the run.
local run, live = KEYS[1], KEYS[2]
local id, leaseMs = ARGV[1], tonumber(ARGV[2])

if not redis.call('ZSCORE', live, id) or tonumber(redis.call('HGET', run, 'heldUntil') or 0) > now() then
  return nil
end
redis.call('HSET', run, 'heldUntil', now() + leaseMs, 'written', 0)
redis.call('ZADD', live, now() + leaseMs, id)
return { redis.call('HINCRBY', run, 'token', 1), redis.call('HGET', run, 'run') }
