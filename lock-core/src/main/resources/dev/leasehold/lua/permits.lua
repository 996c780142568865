-- Shared functions: the holders of a semaphore or read-write lock. It needs ledger.lua and queue.lua.
-- A claim is '<permits> <limit> <owner>'. The holders are a sorted set of claims, scored by when they expire in server
-- microseconds, and the member 'used', scored by minus the sum of their permits.

local function parse(claim)
  local permits, limit, owner = string.match(claim, '^(%d+) (%d+) (.*)$')
  return tonumber(permits), tonumber(limit), owner
end

local function drop(holders, claim)
  if redis.call('ZREM', holders, claim) == 0 then return 0 end
  if redis.call('ZINCRBY', holders, string.match(claim, '^%d+'), 'used') == '0' then
    redis.call('DEL', holders)
    redis.call('HDEL', ledger, holders, claim)
  else
    redis.call('HDEL', ledger, claim)
  end
  return 1
end

-- Drops the expired holders. Returns the permits in use, the claim that expires next, and when it does.
local function survey(holders)
  while true do
    local head = redis.call('ZRANGE', holders, '0', '1', 'WITHSCORES')
    if not head[3] then return 0 end
    if tonumber(head[4]) > micros() then return -head[2], head[3], tonumber(head[4]) end
    drop(holders, head[3])
  end
end

-- `expiry` is given for a claim that holds already. As in ledger.lua's prolong, its lease is never shortened.
local function addHolder(holders, claim, millis, used, expiry)
  local now = math.floor(micros() / 1000)
  local since = expiry and select(3, recorded(claim)) or now
  if expiry then millis = math.max(tonumber(millis), math.ceil((expiry - micros()) / 1000)) end
  redis.call('ZADD', holders, micros() + millis * 1000, claim, '-' .. used, 'used')
  local _, millisLeft = recorded(holders)
  local longest = math.max(tonumber(millis), millisLeft or 0)
  redis.call('HSET', ledger, holders, recordHead(longest), claim, recordHead(millis) .. since .. ' .')
  -- With no expiry, the volatile policies leave it alone. sweep.lua removes it if its holders crash.
  if evicts ~= '0' then
    redis.call('PERSIST', holders)
  elseif redis.call('PTTL', holders) < tonumber(millis) then
    redis.call('PEXPIRE', holders, longest)
  end
end

-- The ledger does not say who held an evicted set, so the slot closes until they have reclaimed. Returns its header.
local function checkForEviction(first, last)
  local records = redis.call('HMGET', ledger, '', unpack(KEYS, first, last))
  for i = first, last do
    if records[i - first + 2] and redis.call('EXISTS', KEYS[i]) == 0 then
      if evictedOwner(KEYS[i]) then records[1] = markLost() end
      redis.call('HDEL', ledger, KEYS[i])
    end
  end
  return records[1]
end

-- One name can be granted many times in a call, so each grant uses its tokens up. A sole holder can pass the lock on.
local function ownTokens(permits, limit)
  local first, left = tokens()[1], tokens()[2]
  local count = permits == limit and left or 1
  block = count < left and {first + count, left - count} or nil
  return {first, count}
end

-- Grants to waiters in order while they fit, each until its place would have lapsed, and tells all but `asker`.
-- Returns whether anyone still waits.
local function admit(holders, queue, asker)
  local claim, millisLeft = firstWaiter(queue)
  if not claim then return false end
  local used, holder = survey(holders)
  local agreed = holder and select(2, parse(holder))
  while claim do
    local permits, limit, owner = parse(claim)
    if used + permits > limit or limit ~= (agreed or limit) then return true end
    used, agreed = used + permits, limit
    dequeue(queue, claim)
    addHolder(holders, claim, millisLeft, used)
    if claim ~= asker then notify(owner, ownTokens(permits, limit)) end
    if used == limit then return redis.call('EXISTS', queue) == 1 end
    claim, millisLeft = firstWaiter(queue)
  end
  return false
end

