-- Runs the commands if this call is the one that takes the post off the undeliverable list.
local removed = redis.call('LREM', KEYS[1], 1, ARGV[1])
if removed == 1 then
  apply(2)
end
return removed
