-- A fenced write. Writes are numbered, so one that is sent again after a lost connection is applied once.
local run = KEYS[1]
local token, number = ARGV[1], tonumber(ARGV[2])

if not holds(run, token) then
  return 0
end
if number > tonumber(redis.call('HGET', run, 'written')) then
  redis.call('HSET', run, 'written', number)
  apply(3)
end
return 1
