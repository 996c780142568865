-- As acquire.lua, for permits.
-- KEYS     the token counter; n sets of holders; n queues; the ledger
-- ARGV     the pass; the channel prefix; n claims; n lease times in ms;
--          n times to keep a place in the queue, in ms, or '0' to stay out of it
-- Returns  for each: {first token, how many} if granted; {0, ms until a holder expires, that holder} if it must wait;
--          an error if the holders have another limit. Or for all: the ledger's refusal.
local n = (#KEYS - 2) / 2
if evicts ~= '0' then ignoreMemoryLimit() end
local refusal = refusalToGrant(checkForEviction(2, n + 1))
if refusal then return refusal end

local function contend(holders, queue, claim, lease, place)
  local permits, limit = parse(claim)
  local queued = redis.call('EXISTS', queue) == 1 and admit(holders, queue, claim)
  local used, holder, expiry = survey(holders)
  local _, agreed, owner
  if holder then _, agreed, owner = parse(holder) end
  if holder and agreed ~= limit then
    return {err = string.format('LIMIT the semaphore is in use with %d permits, but this client gives it %d', agreed, limit)}
  end
  local holds = holder and redis.call('ZSCORE', holders, claim)
  if holds or (used + permits <= limit and not queued) then
    addHolder(holders, claim, lease, holds and used or used + permits, holds)
    return ownTokens(permits, limit)
  end
  if place ~= '0' then enqueue(queue, claim, place) end
  return {0, math.floor((expiry - micros()) / 1000), owner}
end

local results = {}
for i = 1, n do
  results[i] = contend(KEYS[1 + i], KEYS[1 + n + i], ARGV[2 + i], ARGV[2 + n + i], ARGV[2 + 2 * n + i])
end
return results
