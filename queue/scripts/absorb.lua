-- Ends a waiting run, because its lane's live run has read it.
local holder = KEYS[1]
local token, id, ending = ARGV[1], ARGV[2], ARGV[3]

if not holds(holder, token) then
  return 0
end
if redis.call('HEXISTS', runKey(id), 'ending') == 0 then
  finish(id, ending)
  apply(4)
end
return 1
