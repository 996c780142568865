-- One node's votes on n claims: takes each lock and stores its proposed token, or keeps its place in the queue.
-- KEYS     the node's record; the marker of greet.lua; n locks; n queues
-- ARGV     milliseconds for which nothing may be granted; milliseconds to keep a place in a queue; n owners;
--          n lease times in ms; n counters; n proposed tokens; n tickets, or '' to stay out of the queue
-- Returns  for each: the counter as it was before, if granted; {0, ms left, holder or first waiter} if not;
--          {-1, ms} if quiet; {-2} if this process is not admitted
local n = (#KEYS - 2) / 2
local anyQueue = redis.call('EXISTS', unpack(KEYS, n + 3)) > 0
loadCounters(3 + 2 * n, n)

-- Returns who is in the way, or nothing if the owner now has the lock.
local function contend(lock, queue, owner, lease, ticket)
  local holder = redis.call('GET', lock)
  if holder == owner then
    redis.call('PEXPIRE', lock, lease)
    return nil
  end
  if ticket ~= '' then enqueue(queue, owner, ARGV[2], ticket) end
  if holder then return {0, redis.call('PTTL', lock), string.sub(holder, 1, 400)} end
  local first, millisLeft = firstWaiter(queue)
  if first and first ~= owner then return {0, millisLeft, first} end
  redis.call('SET', lock, owner, 'NX', 'PX', lease)
  dequeue(queue, owner)
end

local refusal = (not floor and {-2}) or (ARGV[1] ~= '0' and {-1, tonumber(ARGV[1])})
local results = {}
for i = 1, n do
  local lock, queue, owner, lease = KEYS[2 + i], KEYS[2 + n + i], ARGV[2 + i], ARGV[2 + n + i]
  local open = not (anyQueue and (n == 1 or redis.call('EXISTS', queue) == 1))
  local obstacle = refusal
  if not refusal and not (open and redis.call('SET', lock, owner, 'NX', 'PX', lease)) then
    obstacle = contend(lock, queue, owner, lease, ARGV[2 + 4 * n + i])
  end
  results[i] = obstacle or raise(ARGV[2 + 2 * n + i], ARGV[2 + 3 * n + i])
end
storeCounters()
return results
