-- Keeps other publishers off the thread for a time: while a try lasts, or until the next may start.
local publisher, due = KEYS[2], KEYS[3]
local thread, token, holdMs = ARGV[1], ARGV[2], tonumber(ARGV[3])

if redis.call('HGET', publisher, 'token') ~= token then
  return 0
end
redis.call('ZADD', due, now() + holdMs, thread)
return 1
