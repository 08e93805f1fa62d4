-- A fenced write that first adds an amount to shared accounts, unless that would take one over its cap.
-- Returns 0 if the lease is lost. Otherwise: whether it fitted, and each account's total.
local run = KEYS[1]
local token, number, amount, keepMs = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]
local caps = cjson.decode(ARGV[5])

if not holds(run, token) then
  return 0
end
local isNew, fits, totals = number > tonumber(redis.call('HGET', run, 'written')), 1, {}
for at, cap in ipairs(caps) do
  totals[at] = redis.call('GET', KEYS[at + 1]) or '0'
  if isNew and tonumber(totals[at]) + amount > cap then
    fits = 0
  end
end
if isNew and fits == 1 then
  redis.call('HSET', run, 'written', number)
  for at = 1, #caps do
    redis.call('INCRBYFLOAT', KEYS[at + 1], ARGV[3])
    redis.call('PEXPIRE', KEYS[at + 1], keepMs)
  end
  apply(6)
end
return { fits, totals }
