-- Removes the thread's first post, runs the commands and frees the thread.
local outbox, publisher, due = KEYS[1], KEYS[2], KEYS[3]
local thread, token = ARGV[1], ARGV[2]

if redis.call('HGET', publisher, 'token') ~= token then
  return 0
end
redis.call('LPOP', outbox)
redis.call('DEL', publisher)
apply(3)
if redis.call('EXISTS', outbox) == 1 then
  redis.call('ZADD', due, 0, thread)
else
  redis.call('ZREM', due, thread)
end
return 1
