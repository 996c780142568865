-- Gives up n claims: deletes each lock that its owner holds, leaves its queue, and offers a free lock to the next.
-- KEYS     the token counter; n locks; n queues
-- ARGV     milliseconds for which nothing may be granted; the channel prefix; n owners
-- Returns  for each: 1 if the owner held the lock, else 0
local n = (#KEYS - 1) / 2
local holders = redis.call('MGET', unpack(KEYS, 2, n + 1))
local results, owned = {}, {}
for i = 1, n do
  if holders[i] == ARGV[2 + i] then
    results[i] = 1
    owned[#owned + 1] = KEYS[1 + i]
  else
    results[i] = 0
  end
end
if #owned > 0 then redis.call('DEL', unpack(owned)) end

if redis.call('EXISTS', unpack(KEYS, n + 2)) > 0 then
  -- All leave first, so that no lock is offered to a waiter that gives up in this same call.
  for i = 1, n do
    if results[i] == 0 then dequeue(KEYS[1 + n + i], ARGV[2 + i]) end
  end
  for i = 1, n do
    local lock, queue = KEYS[1 + i], KEYS[1 + n + i]
    if ARGV[1] == '0' and ((n == 1 and results[i] == 1) or redis.call('EXISTS', lock) == 0) then
      local first, millisLeft = firstWaiter(queue)
      if first then offer(lock, queue, first, millisLeft) end
    end
  end
end
return results
