-- Records the ending, runs the commands and makes the lane's next run live: one that nobody read, if any.
local run = KEYS[1]
local token, id, ending = ARGV[1], ARGV[2], ARGV[3]

if not holds(run, token) then
  -- The same call, sent again after a lost connection, has already had its effect.
  return redis.call('HGET', run, 'token') == token and 1 or 0
end
local following = redis.call('LINDEX', finish(id, ending), 0)
apply(4)
if following then
  offer(following)
end
return 1
