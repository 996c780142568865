-- As release.lua, for permits.
-- KEYS     the token counter; n sets of holders; n queues
-- ARGV     milliseconds for which nothing may be granted; the channel prefix; n claims
-- Returns  for each: 1 if the claim held its permits, else 0
local n = (#KEYS - 1) / 2
local results = {}
for i = 1, n do
  results[i] = drop(KEYS[1 + i], ARGV[2 + i])
  if results[i] == 0 then dequeue(KEYS[1 + n + i], ARGV[2 + i]) end
end
if ARGV[1] == '0' and redis.call('EXISTS', unpack(KEYS, n + 2)) > 0 then
  local done = {}
  for i = 2, n + 1 do
    if not done[KEYS[i]] then admit(KEYS[i], KEYS[n + i]) end
    done[KEYS[i]] = true
  end
end
return results
