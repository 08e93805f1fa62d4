-- Runs the commands if the key still holds what the caller read.
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then
  return 0
end
apply(2)
return 1
