-- Ends n claims, but leaves each lock taken for a time. The owner's random part is blanked, so that a late renewal or
-- release cannot shorten that time.
-- KEYS     n locks
-- ARGV     n owners; n times in ms
-- Returns  for each: 1 if the owner held the lock, now or when this first ran, else 0
local n = #KEYS
local results = redis.call('MGET', unpack(KEYS))
for i = 1, n do
  local holder, parked = results[i], string.gsub(ARGV[i], ':[^:]*:', ':parked----------------:', 1)
  if holder == ARGV[i] then redis.call('SET', KEYS[i], parked, 'PX', ARGV[n + i]) end
  results[i] = (holder == ARGV[i] or holder == parked) and 1 or 0
end
return results
