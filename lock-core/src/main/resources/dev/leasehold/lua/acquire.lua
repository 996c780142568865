-- Takes n locks, or joins their queues. Asking again with the same owner confirms a grant or keeps a place.
-- It follows tokens.lua, ledger.lua and queue.lua, which define the names that it does not.
-- KEYS     the token counter; n locks; n queues; the ledger
-- ARGV     the pass; the channel prefix; n owners; n lease times in ms;
--          n times to keep a place in the queue, in ms, or '0' to stay out of it
-- Returns  for each: if granted, the first of 64 tokens, or {first token, how many}; if held, {0, holder's PTTL, holder}.
--          Or for all: one first token, or the ledger's refusal.
local n = (#KEYS - 2) / 2
if evicts ~= '0' then ignoreMemoryLimit() end
local records = redis.call('HMGET', ledger, '', unpack(KEYS, 2, n + 1))
local refusal = refusalToGrant(records[1])
if refusal then return refusal end

-- Returns who is in the way, or nothing if the owner now has the lock.
local function contend(lock, queue, owner, lease, place)
  local holder, millisLeft = holderOf(lock)
  if not holder then
    local first, placeLeft = firstWaiter(queue)
    holder = first or owner
    if holder == owner then dequeue(queue, owner) else offer(lock, queue, first, placeLeft) end
  end
  if holder == owner then return prolong(lock, owner, lease) end
  if place ~= '0' then enqueue(queue, owner, place) end
  return {0, millisLeft or redis.call('PTTL', lock), string.sub(holder, 1, 400)}
end

local anyQueue = redis.call('EXISTS', unpack(KEYS, n + 2, 2 * n + 1)) > 0
local obstacles
for i = 1, n do
  local lock, queue, owner, lease = KEYS[1 + i], KEYS[1 + n + i], ARGV[2 + i], ARGV[2 + n + i]
  local inUse = records[1 + i] or (anyQueue and (n == 1 or redis.call('EXISTS', queue) == 1))
  if not inUse and redis.call('SET', lock, owner, 'NX', 'PX', lease) then
    record(lock, owner, lease)
  else
    obstacles = obstacles or {}
    obstacles[i] = contend(lock, queue, owner, lease, ARGV[2 + 2 * n + i])
  end
end

-- A number is much cheaper to return than a table.
local function grant()
  return tokens()[2] == 64 and tokens()[1] or tokens()
end
if not obstacles and tokens()[2] == 64 then return saveRecords(grant()) end
local results = {}
for i = 1, n do
  results[i] = obstacles and obstacles[i] or grant()
end
return saveRecords(results)
