-- Extends or ends the claims on n tasks, each only if its owner still has it.
-- KEYS     the first four of tasks.lua
-- ARGV     the channel; n verbs; n task ids; n owners; n times; n reasons. The verbs:
--            RENEW    extends the lease to that time from now
--            DONE     removes the task; one with a newer payload is due again at the next multiple of the time
--            RETRY    makes it due after that time
--            RETURN   makes it due now, and does not count the attempt
--            BURY     makes it a dead letter, for that reason
-- Returns  for each: 1 if the owner had the task, else 0
local n = (#ARGV - 1) / 5
local channel = ARGV[1]

local function settle(verb, id, owner, time, reason)
  local mark, attempts, holder = stateOf(id)
  if not isClaimed(mark) or holder ~= owner then return 0 end
  if verb == 'RENEW' then
    redis.call('ZADD', due, micros() + time, id)
  elseif verb == 'DONE' and mark == '=' then
    redis.call('ZREM', due, id)
    redis.call('HDEL', tasks, 'p' .. id, 's' .. id)
  elseif verb == 'DONE' then
    redis.call('HDEL', tasks, 's' .. id)
    makeDue(id, nextTick(time), channel)
  elseif verb == 'BURY' then
    bury(id, attempts, reason)
  else
    setState(id, '-', verb == 'RETURN' and attempts - 1 or attempts, '')
    makeDue(id, micros() + time, channel)
  end
  return 1
end

goOnWhenFull()
local results = {}
for i = 1, n do
  results[i] = settle(ARGV[1 + i], ARGV[1 + n + i], ARGV[1 + 2 * n + i], tonumber(ARGV[1 + 3 * n + i]), ARGV[1 + 4 * n + i])
end
return results
