-- Stores a higher token for each of n claims whose first proposal was too low, only if its owner holds the lock.
-- KEYS     the node's record; its gate; n locks; the ledger
-- ARGV     the pass; n owners; n lease times in ms; n counters; n proposed tokens
-- Returns  for each: the counter as it was before; {0, -1, holder or ''} if not the owner's; {-2} if not admitted.
--          Or for all: the ledger's refusal.
if term() ~= passTerm then return term() .. ' ' end
if evicts ~= '0' then ignoreMemoryLimit() end
local n = #KEYS - 3
local results = {}
loadCounters(2 + 2 * n, n)
for i = 1, n do
  local lock, owner = KEYS[2 + i], ARGV[1 + i]
  local holder = holderOf(lock)
  if not floor then
    results[i] = {-2}
  elseif holder ~= owner then
    results[i] = {0, -1, string.sub(holder or '', 1, 400)}
  else
    prolong(lock, owner, ARGV[1 + n + i])
    results[i] = raise(i, ARGV[1 + 3 * n + i])
  end
end
return saveRecords(storeCounters(results))
