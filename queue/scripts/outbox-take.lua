-- Makes the caller the thread's only publisher. Returns the first post and which try this is.
-- The try is counted before it is made, so that a crash in the middle of one counts as an unclear failure.
local outbox, publisher, due = KEYS[1], KEYS[2], KEYS[3]
local thread, token, holdMs = ARGV[1], ARGV[2], tonumber(ARGV[3])

local from = redis.call('ZSCORE', due, thread)
if not from or tonumber(from) > now() then
  return nil
end
redis.call('ZADD', due, now() + holdMs, thread)
redis.call('HSET', publisher, 'token', token)
return { redis.call('LINDEX', outbox, 0), redis.call('HINCRBY', publisher, 'tries', 1) }
