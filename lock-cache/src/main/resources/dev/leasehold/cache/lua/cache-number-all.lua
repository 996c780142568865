-- Counts as a change to every key of the shard, as cache-number.lua records them. It works when memory is full.
-- KEYS     the generation
-- Returns  for all: 1
local stored = redis.pcall('HMGET', KEYS[1], 'generation', 'changes')
if stored[1] then
  local number = string.format('%.0f', (tonumber(stored[2]) or 0) + 1)
  -- A script whose first write is a deletion may go on when memory is full.
  redis.call('HDEL', KEYS[1], 'floor')
  redis.call('HSET', KEYS[1], 'changes', number, 'floor', number)
end
return 1
