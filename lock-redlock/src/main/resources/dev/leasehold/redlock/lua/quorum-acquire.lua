-- One node's votes on n claims: takes each lock and stores its proposed token, or keeps its place in the queue.
-- KEYS     the node's record; its gate; n locks; n queues; the ledger
-- ARGV     the pass; milliseconds to keep a place in a queue; n owners; n lease times in ms; n counters;
--          n proposed tokens; n tickets, or '' to stay out of the queue
-- Returns  for each: the counter as it was before, if granted; {0, ms left, holder or first waiter} if not;
--          {-2} if this process is not admitted. Or for all: the ledger's refusal.
local n = (#KEYS - 3) / 2
if evicts ~= '0' then ignoreMemoryLimit() end
local records = call('HMGET', ledger, '', unpack(KEYS, 3, n + 2))
local refusal = refusalToGrant(records[1])
if refusal then return refusal end
loadCounters(3 + 2 * n, n)

-- Returns who is in the way, or nothing if the owner now has the lock.
local function contend(lock, queue, owner, lease, ticket)
  local holder, millisLeft = holderOf(lock)
  if holder == owner then return prolong(lock, owner, lease) end
  if ticket ~= '' then enqueue(queue, owner, ARGV[2], ticket) end
  if holder then return {0, millisLeft or call('PTTL', lock), string.sub(holder, 1, 400)} end
  local first, placeLeft = firstWaiter(queue)
  if first and first ~= owner then return {0, placeLeft, first} end
  dequeue(queue, owner)
  hold(lock, owner, lease)
end

local anyQueue = call('EXISTS', unpack(KEYS, n + 3, 2 * n + 2)) > 0
local results = {}
for i = 1, n do
  local lock, queue, owner, lease = KEYS[2 + i], KEYS[2 + n + i], ARGV[2 + i], ARGV[2 + n + i]
  local inUse = records[1 + i] or (anyQueue and (n == 1 or call('EXISTS', queue) == 1))
  if not floor then
    results[i] = {-2}
  elseif not inUse and call('SET', lock, owner, 'NX', 'PX', lease) then
    record(lock, owner, lease)
  else
    results[i] = contend(lock, queue, owner, lease, ARGV[2 + 4 * n + i])
  end
  results[i] = results[i] or raise(i, ARGV[2 + 3 * n + i])
end
return saveRecords(storeCounters(results))
