-- Runs the commands unless the key says that they have run.
if redis.call('SET', KEYS[1], 1, 'NX', 'PX', ARGV[1]) then
  apply(2)
end
