-- Deletes n entries, and with them their rebuild leases. It works when memory is full.
-- The mark of a database write in progress stays, so that a value loaded before that write commits cannot last.
-- KEYS     as in cache-number.lua
-- ARGV     as in cache-number.lua
-- Returns  for each entry: {generation, change number}
local results, numbered = {}, {}
for i = firstEntry, #KEYS do
  local key = KEYS[i]
  local start = redis.pcall('GETRANGE', key, 0, 47)
  local writer, writeUntil = string.match(type(start) == 'string' and start or '', '^LH2 . ([1-9]%d*) (%d+) ')
  redis.call('DEL', key)
  if writer and tonumber(writeUntil) > micros() then
    redis.call('SET', key, 'LH2 - ' .. writer .. ' ' .. writeUntil .. ' 0 0 0 0 0 0 0 \n', 'PX',
      math.ceil((writeUntil - micros()) / 1000))
  end
  publish(ARGV[1], 'I' .. key)
  results[i - firstEntry + 1] = numbered
end
local generation, number = numberChanges()
numbered[1], numbered[2] = tonumber(generation), number
return results
