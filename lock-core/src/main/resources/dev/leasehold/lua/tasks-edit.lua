-- Makes n changes to a delay queue, each at most once.
-- KEYS     as in tasks.lua
-- ARGV     the channel; n request numbers; n floors; n verbs; n task ids; n times; n payloads. The verbs:
--            in, at   adds a task, due after that time or at it
--            put      adds a task that is due at the next multiple of the time, or replaces the payload of its id
--            cancel   removes a task, unless it is claimed
--            revive   makes a dead task due, with no attempts
-- Returns  for each: 1 if it was done, now or when this first ran, else 0
local n = (#ARGV - 1) / 6
local channel = ARGV[1]

local function edit(verb, id, time, payload)
  if verb == 'in' or verb == 'at' then
    redis.call('HSET', tasks, 'p' .. id, payload)
    makeDue(id, verb == 'in' and micros() + time or time, channel)
    return true
  end
  if verb == 'put' and redis.call('HSET', tasks, 'p' .. id, payload) == 1 then
    makeDue(id, nextTick(time), channel)
    return true
  end
  local mark, attempts, owner = stateOf(id)
  if verb == 'put' then
    if mark == '=' then setState(id, '+', attempts, owner) end
    return true
  elseif verb == 'cancel' and not isClaimed(mark) then
    redis.call('ZREM', mark == '!' and dead or due, id)
    return redis.call('HDEL', tasks, 'p' .. id, 's' .. id) > 0
  elseif verb == 'revive' and mark == '!' then
    makeDue(id, micros(), channel)
    redis.call('HDEL', tasks, 's' .. id)
    redis.call('ZREM', dead, id)
    return true
  end
  return false
end

local cancels = 0
while cancels < n and ARGV[2 + 2 * n + cancels] == 'cancel' do cancels = cancels + 1 end
if cancels == n then goOnWhenFull() end
raiseFloor(ARGV[1 + 2 * n])
local results = {}
for i = 1, n do
  local number = ARGV[1 + i]
  if tonumber(number) < floor then
    results[i] = 0
  elseif redis.call('ZSCORE', receipts, number) then
    results[i] = 1
  elseif edit(ARGV[1 + 2 * n + i], ARGV[1 + 3 * n + i], tonumber(ARGV[1 + 4 * n + i]), ARGV[1 + 5 * n + i]) then
    redis.call('ZADD', receipts, number, number)
    results[i] = 1
  else
    results[i] = 0
  end
end
return results
