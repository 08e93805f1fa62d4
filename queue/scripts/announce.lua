-- Runs the commands, once, if the run is still waiting to begin.
local state = redis.call('HMGET', KEYS[1], 'run', 'token', 'ending')
if state[1] and not state[2] and not state[3] and redis.call('HSETNX', KEYS[1], 'announced', 1) == 1 then
  apply(1)
end
