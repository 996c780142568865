-- As acquire.lua, for permits.
-- KEYS     the token counter; n sets of holders; n queues
-- ARGV     milliseconds for which nothing may be granted; the channel prefix; n claims; n lease times in ms;
--          n times to keep a place in the queue, in ms, or '0' to stay out of it
-- Returns  for each: {first token, how many} if granted; {0, ms until a holder expires, that holder} if it must wait;
--          {-1, ms} if quiet; an error if the holders have another limit
local n = (#KEYS - 1) / 2
local quiet = ARGV[1] ~= '0'

local function contend(holders, queue, claim, lease, place)
  local permits, limit = parse(claim)
  local queued = not quiet and redis.call('EXISTS', queue) == 1 and admit(holders, queue, claim)
  local used, holder, expiry = survey(holders)
  local _, agreed, owner
  if holder then _, agreed, owner = parse(holder) end
  if holder and agreed ~= limit then
    return {err = string.format('LIMIT the semaphore is in use with %d permits, but this client gives it %d', agreed, limit)}
  end
  local holds = holder and redis.call('ZSCORE', holders, claim)
  local fits = used + permits <= limit
  if not quiet and (holds or (fits and not queued)) then
    hold(holders, claim, lease, holds and used or used + permits)
    return ownTokens(permits, limit)
  end
  if place ~= '0' and not holds then enqueue(queue, claim, place) end
  if quiet and (holds or fits) then return {-1, tonumber(ARGV[1])} end
  return {0, math.floor((expiry - micros()) / 1000), owner}
end

local results = {}
for i = 1, n do
  results[i] = contend(KEYS[1 + i], KEYS[1 + n + i], ARGV[2 + i], ARGV[2 + n + i], ARGV[2 + 2 * n + i])
end
return results
