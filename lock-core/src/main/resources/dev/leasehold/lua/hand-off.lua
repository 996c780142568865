-- The end of release.lua. All leave first, so that no lock is offered to a waiter that gives up in this same call.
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
return results
