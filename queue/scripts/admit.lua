-- Records a run once and puts it in its lane. Returns 1 if it is the lane's live run.
local run, lane, live = KEYS[1], KEYS[2], KEYS[3]
local id, record = ARGV[1], ARGV[2]

if redis.call('HSETNX', run, 'run', record) == 1 then
  if redis.call('RPUSH', lane, id) == 1 then
    redis.call('ZADD', live, now(), id)
  end
  apply(3)
end
return redis.call('LINDEX', lane, 0) == id and 1 or 0
