-- Gives back n grants that made no majority. Each owner returns to its place, and an earlier waiter is told to ask.
-- KEYS     n locks; n queues
-- ARGV     milliseconds to keep a place in a queue; the channel prefix; n owners; n tickets, or '' to stay out
-- Returns  1 for each
local n = #KEYS / 2
local results = {}
for i = 1, n do
  local lock, queue, owner, ticket = KEYS[i], KEYS[n + i], ARGV[2 + i], ARGV[2 + n + i]
  if redis.call('GET', lock) == owner then
    redis.call('DEL', lock)
    if ticket ~= '' then enqueue(queue, owner, ARGV[1], ticket) end
    local first = firstWaiter(queue)
    if first and first ~= owner then offer(lock, queue, first) end
  end
  results[i] = 1
end
return results
