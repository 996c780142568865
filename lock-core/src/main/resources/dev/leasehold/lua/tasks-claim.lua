-- Makes n claims on due tasks. A repeated claim gets the tasks that it got before, and takes no others.
-- KEYS     as in tasks.lua
-- ARGV     milliseconds for which nothing may be granted; n request numbers; n floors; n owners; n lease times in ms;
--          n counts of tasks wanted; n limits on attempts
-- Returns  for each: {microseconds until the next task is due or -1, token, then for each task: id, attempt, payload}
local n = (#ARGV - 1) / 6
local MAX_BYTES = 4 * 1024 * 1024

local function deliver(result, id, attempt, expiry)
  local payload = redis.call('HGET', tasks, 'p' .. id)
  if not payload then
    -- Evicted or deleted by hand. It must not block the tasks behind it.
    redis.call('ZREM', due, id)
    redis.call('HDEL', tasks, 's' .. id)
    return 0
  end
  redis.call('ZADD', due, expiry, id)
  local last = #result
  result[last + 1], result[last + 2], result[last + 3] = id, attempt, payload
  return #payload
end

-- The receipt is the request's number, then '<length>:<id>' for each task.
local function claim(result, number, owner, expiry, count, maxAttempts)
  local receipt, bytes = {number .. ' '}, 0
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', due, '-inf', micros(), 'LIMIT', '0', count)) do
    if bytes > MAX_BYTES then break end
    local mark, attempts = stateOf(id)
    if attempts >= maxAttempts then
      bury(id, attempts, isClaimed(mark) and 'its consumer died or lost its lease' or 'it has no attempts left')
    else
      setState(id, '=', attempts + 1, owner)
      bytes = bytes + deliver(result, id, attempts + 1, expiry)
      receipt[#receipt + 1] = #id .. ':' .. id
    end
  end
  redis.call('ZADD', receipts, number, table.concat(receipt))
end

local function claimAgain(result, receipt, owner, expiry)
  local at = string.find(receipt, ' ', 1, true) + 1
  while at <= #receipt do
    local colon = string.find(receipt, ':', at, true)
    at = colon + 1 + tonumber(string.sub(receipt, at, colon - 1))
    local id = string.sub(receipt, colon + 1, at - 1)
    local mark, attempts, holder = stateOf(id)
    if isClaimed(mark) and holder == owner then deliver(result, id, attempts, expiry) end
  end
end

goOnWhenFull()
raiseFloor(ARGV[1 + 2 * n])
local results = {}
for i = 1, n do
  local number, owner = ARGV[1 + i], ARGV[1 + 2 * n + i]
  local result = {ARGV[1] * 1000, 0}
  if ARGV[1] == '0' and tonumber(number) >= floor then
    local expiry = micros() + ARGV[1 + 3 * n + i] * 1000
    local receipt = redis.call('ZRANGEBYSCORE', receipts, number, number)[1]
    if receipt then
      claimAgain(result, receipt, owner, expiry)
    else
      claim(result, number, owner, expiry, ARGV[1 + 4 * n + i], tonumber(ARGV[1 + 5 * n + i]))
    end
    local first = firstDue()
    result[1] = first and math.max(first - micros(), 0) or -1
    if result[3] then result[2] = tokens()[1] end
  end
  results[i] = result
end
return results
