-- Replaces the parts of a finished record with their compressed form, once, and counts its bytes.
local run, kept, ended, archived, total = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local id, packed, at = ARGV[1], ARGV[2], ARGV[3]

if redis.call('ZREM', ended, id) == 1 then
  redis.call('HSET', run, 'packed', packed)
  local bytes = redis.call('MEMORY', 'USAGE', run, 'SAMPLES', 0) + (redis.call('MEMORY', 'USAGE', kept, 'SAMPLES', 0) or 0)
  redis.call('HSET', run, 'bytes', bytes)
  redis.call('INCRBY', total, bytes)
  redis.call('ZADD', archived, at, id)
  apply(4)
end
