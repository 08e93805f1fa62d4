-- Returns live runs that no lease covers, and leaves them out of the next sweeps for a while.
local live, pauseMs = KEYS[1], tonumber(ARGV[1])

local ids = redis.call('ZRANGEBYSCORE', live, '-inf', now(), 'LIMIT', 0, 200)
for _, id in ipairs(ids) do
  redis.call('ZADD', live, now() + pauseMs, id)
end
return ids
