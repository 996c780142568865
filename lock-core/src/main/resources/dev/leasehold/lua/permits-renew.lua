-- As renew.lua, for permits. It needs tokens.lua for the clock.
-- KEYS     n sets of holders
-- ARGV     n claims; n lease times in ms
-- Returns  for each: 1 if extended, else 0
local n = #KEYS
local results = {}
for i = 1, n do
  local holders, millis = KEYS[i], ARGV[n + i]
  results[i] = tonumber(redis.call('ZSCORE', holders, ARGV[i]) or 0) > micros() and 1 or 0
  if results[i] == 1 then
    if redis.call('PTTL', holders) < tonumber(millis) then redis.call('PEXPIRE', holders, millis) end
    redis.call('ZADD', holders, micros() + millis * 1000, ARGV[i])
  end
end
return results
