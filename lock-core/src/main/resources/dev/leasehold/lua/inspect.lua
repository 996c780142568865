-- Describes n locks. It needs tokens.lua for the clock.
-- KEYS     n locks; n queues
-- Returns  for each: {} if free, else {holder, PTTL, clients waiting}
local n = #KEYS / 2
local results = {}
for i = 1, n do
  local holder = redis.call('GET', KEYS[i])
  results[i] = {}
  if holder then
    results[i] = {holder, redis.call('PTTL', KEYS[i]), redis.call('ZCOUNT', KEYS[n + i], '-inf', -micros())}
  end
end
return results
