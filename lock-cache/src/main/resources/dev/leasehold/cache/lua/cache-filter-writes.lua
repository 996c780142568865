-- Keeps the database writes that have begun and not ended, oldest first. Those of writers that died stay until 10,000
-- newer ones push them out.
-- KEYS     the writes, a sorted set
-- ARGV     n actions: 'begin', 'end' or 'list'; n writes
-- Returns  for each: 1, or all the writes
local MOST = 10000
local key, n, results = KEYS[1], #ARGV / 2, {}
for i = 1, n do
  local action, write = ARGV[i], ARGV[n + i]
  results[i] = action == 'list' and redis.call('ZRANGE', key, 0, -1) or 1
  if action == 'end' then
    redis.call('ZREM', key, write)
  elseif action == 'begin' then
    redis.call('ZADD', key, string.format('%.0f', micros()), write)
    if redis.call('ZCARD', key) > MOST then redis.call('ZREM', key, redis.call('ZRANGE', key, 0, 0)[1]) end
  end
end
return results
