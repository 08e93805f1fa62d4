-- Records a run once and puts it in its lane. Returns 0, and does nothing, if the queue is full.
local run = KEYS[1]
local id, record, lane, slot, repo = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local mostInRepo, mostInAll = tonumber(ARGV[6]), tonumber(ARGV[7])

if redis.call('EXISTS', run) == 1 then
  return 1
end
local counts = redis.call('HMGET', UNFINISHED, repo, 'all')
if tonumber(counts[1] or 0) >= mostInRepo or tonumber(counts[2] or 0) >= mostInAll then
  return 0
end
redis.call('HINCRBY', UNFINISHED, repo, 1)
redis.call('HINCRBY', UNFINISHED, 'all', 1)
redis.call('HSET', run, 'run', record, 'lane', lane, 'slot', slot, 'repo', repo)
if redis.call('RPUSH', laneKey(lane), id) == 1 then
  offer(id)
end
redis.call('PUBLISH', SIGNALS, 'lane:' .. lane)
apply(8)
return 1
