-- Shared functions: one delay queue. It needs tokens.lua and publish.lua. Times are server microseconds.
-- KEYS     1 the token counter;
--          2 due: a sorted set of task ids, scored by when each is due or, once claimed, when its lease ends;
--          3 tasks: a hash of 'p' .. id to a payload, and from its first claim on, of 's' .. id to a state;
--          4 dead: a sorted set of task ids, scored by when each was given up;
--          5 where a script needs it, the client's receipts
-- A state is '<mark><attempts> <detail>'. The marks: '=' claimed, by the owner in the detail; '+' the same, with a
-- payload newer than the one delivered; '-' waiting for another attempt; '!' dead, for the reason in the detail.
local due, tasks, dead, receipts = KEYS[2], KEYS[3], KEYS[4], KEYS[5]

local function stateOf(id)
  local state = redis.call('HGET', tasks, 's' .. id)
  if not state then return '-', 0, '' end
  local mark, attempts, detail = string.match(state, '^(.)(%d+) (.*)$')
  return mark, tonumber(attempts), detail
end

local function setState(id, mark, attempts, detail)
  redis.call('HSET', tasks, 's' .. id, mark .. attempts .. ' ' .. detail)
end

local function isClaimed(mark)
  return mark == '=' or mark == '+'
end

local function bury(id, attempts, reason)
  redis.call('ZADD', dead, micros(), id)
  setState(id, '!', attempts, reason)
  redis.call('ZREM', due, id)
end

-- A full Redis refuses a script only at its first write, and never for a deletion. This one deletes nothing. It lets
-- through the scripts that drain the queue.
local function goOnWhenFull()
  redis.call('HDEL', tasks, '')
end

local function firstDue()
  return tonumber(redis.call('ZRANGE', due, '0', '0', 'WITHSCORES')[2])
end

-- Idle consumers sleep until the first task is due, so they need to hear only of one that comes before it.
-- The message is '<microseconds until then> <the key of due>'.
local earliest
local function makeDue(id, time, channel)
  earliest = earliest or firstDue() or math.huge
  redis.call('ZADD', due, time, id)
  if time < earliest then
    earliest = time
    publish(channel, string.format('%.0f ', math.max(time - micros(), 0)) .. due)
  end
end

-- The next multiple of a period, so that tasks fall due together.
local function nextTick(period)
  return period == 0 and micros() or (math.floor(micros() / period) + 1) * period
end

-- Receipts keep a request from taking effect twice, or after its client has moved on. A client numbers its requests,
-- and sends with each the lowest number that it still waits for, its floor. The receipts are a sorted set of what the
-- requests from the floor on did, scored by their numbers, and the member 'floor', scored by minus the floor.
local floor
local function raiseFloor(given)
  floor = -(redis.call('ZSCORE', receipts, 'floor') or 0)
  if tonumber(given) > floor then
    floor = tonumber(given)
    redis.call('ZADD', receipts, '-' .. given, 'floor')
    redis.call('ZREMRANGEBYSCORE', receipts, '0', '(' .. given)
  else
    -- It changes nothing, but as the first write it is where a full Redis refuses a new task.
    redis.call('ZADD', receipts, -floor, 'floor')
  end
  redis.call('PEXPIRE', receipts, '60000')
end

