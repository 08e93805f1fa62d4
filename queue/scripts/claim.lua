-- Takes the lease on the run whose turn it is, among the kinds of slot that the caller has free.
-- Returns the new fencing token, the run and its slot.
local paused = redis.call('EXISTS', KEYS[1]) == 1
local leaseMs, host, headStartMs = tonumber(ARGV[1]), ARGV[2], tonumber(ARGV[3])
local slots, own = cjson.decode(ARGV[4]), cjson.decode(ARGV[5])

for _, id in ipairs(redis.call('ZRANGEBYSCORE', LIVE, '-inf', now(), 'LIMIT', 0, 200)) do
  offer(id)
end

local best
for _, slot in ipairs(slots) do
  local line = redis.call('ZRANGE', readyKey(slot), 0, 49, 'WITHSCORES')
  for at = 1, #line, 2 do
    local id, turn = line[at], tonumber(line[at + 1])
    local state = redis.call('HMGET', runKey(id), 'host', 'offeredAt', 'stop')
    -- The host that has the run's boxes gets first claim.
    local isOurs = not state[1] or state[1] == host or now() - tonumber(state[2]) >= headStartMs
    if isOurs and not own[id] and (not paused or state[1] or state[3]) then
      if not best or turn < best.turn then
        best = { id = id, turn = turn, slot = slot }
      end
      break
    end
  end
end
if not best then
  return nil
end

local run = runKey(best.id)
redis.call('ZREM', readyKey(best.slot), best.id)
redis.call('ZADD', LIVE, now() + leaseMs, best.id)
redis.call('HSET', run, 'host', host, 'written', 0)
if best.turn > tonumber(redis.call('HGET', TURNS, 'served') or 0) then
  redis.call('HSET', TURNS, 'served', best.turn)
end
return { redis.call('HINCRBY', run, 'token', 1), redis.call('HGET', run, 'run'), best.slot }
