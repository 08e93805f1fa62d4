-- Takes a finished run out of the archive's books, and runs the commands that delete it.
local run, ended, archived, total = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local id = ARGV[1]

redis.call('ZREM', ended, id)
if redis.call('ZREM', archived, id) == 1 then
  redis.call('DECRBY', total, redis.call('HGET', run, 'bytes') or 0)
end
apply(2)
