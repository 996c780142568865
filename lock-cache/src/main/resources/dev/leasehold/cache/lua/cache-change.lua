-- Begins n puts or writes. A put is stored at once if its key has not changed since the last change that its client
-- knew of. Any other takes the key's lease from anyone, and cache-store.lua ends it. A put then drops the old value. A
-- write marks the entry, and keeps the value for as long as the lease.
-- KEYS     as in cache-number.lua
-- ARGV     two as in cache-number.lua; n owners; n lease times in ms; n generations that the client knows, or 'write';
--          n change numbers that it knows; n times to stay fresh in ms; n times to stay at all in ms; n values
-- Returns  for each: {generation, change number, the lease's stamp or 0 if the value is stored}; or for all, if
--          every value is stored: the change number
local n = #KEYS - firstEntry + 1
local now = micros()
local NEVER_VOID = '9007199254740991'
local generation, number, changedAt = numberChanges()

local function isBeingWritten(key)
  local start = redis.pcall('GETRANGE', key, 0, 6)
  return type(start) == 'string' and string.find(start, '^LH2 . [1-9]')
end

local function takeLease(key, owner, millis, isWrite)
  local e = read(key)
  if e.owner == owner then return tonumber(e.leaseStamp) end
  if not isWrite or tonumber(e.freshUntil) <= now then dropValue(e) end
  local stamp = grantLease(e, owner, millis, NEVER_VOID)
  if e.kind ~= '-' then e.freshUntil = e.leaseUntil end
  if isWrite then e.writer, e.writeUntil = e.leaseStamp, e.leaseUntil end
  write(key, e, millis)
  return stamp
end

local stamps, header = {}, 'LH2 V 0 0 ' .. generation .. ' ' .. text(now) .. ' '
for i = 1, n do
  local index, at = firstEntry - 1 + i, 2 + i
  local key, itsGeneration, known = KEYS[index], ARGV[at + 2 * n], tonumber(ARGV[at + 3 * n])
  if known < number and itsGeneration == generation and changedAt[index] <= known and not isBeingWritten(key) then
    local freshUntil = text(now + ARGV[at + 4 * n] * 1000)
    redis.call('SET', key, header .. freshUntil .. ' 0 0 0 0 \n' .. ARGV[at + 6 * n], 'PX', ARGV[at + 5 * n])
  else
    stamps[i] = takeLease(key, ARGV[at], ARGV[at + n], itsGeneration == 'write')
  end
  publish(ARGV[1], 'I' .. key)
end
if not next(stamps) then return number end

local results = {}
for i = 1, n do results[i] = {tonumber(generation), number, stamps[i] or 0} end
return results
