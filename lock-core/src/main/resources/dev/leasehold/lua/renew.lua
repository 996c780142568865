-- Extends n locks, each only if its owner still holds it. With one key per lock, it works while a slot migrates.
-- KEYS     n locks
-- ARGV     n owners; n lease times in ms
-- Returns  for each: 1 if extended, else 0
local n = #KEYS
local results = redis.call('MGET', unpack(KEYS))
for i = 1, n do
  results[i] = results[i] == ARGV[i] and redis.call('PEXPIRE', KEYS[i], ARGV[n + i]) or 0
end
return results
