-- Shared functions: the check that every granting script makes, and the record of live leases. It needs tokens.lua.
-- KEYS     the last is the slot's ledger, a hash with no expiry:
--            ''          the term under which this slot last granted, or 'lost:<time>' if records were evicted,
--                        or 'lost:<time>:replaced' if another server was the primary for a part of this term
--            'catchUp'   while tokens may be ahead of the clock: '<expiry>@- <the time that tokens.lua describes> .'
--            <lock key>  '<expiry>@<term> <time of the grant> <owner>' of a live lease, in server ms, with six digits
--                        of the term that wrote it
--            <permits>   the key of a set of permit holders: '<the last expiry>@<term> '
--            <holder>    one of those holders: '<expiry>@<term> <time of the grant> .'
--            <receipt>   of a request to a queue, as tasks.lua describes
-- ARGV[1]  the client's pass, from its check-ins: '<mode><evicts><term> <catch-up time> <loss that has been made good>'
--            mode    'o' all leases from before this term are known here, or have run out
--                    'r' not yet, so holders may reclaim theirs;  'n' not yet, and they may not
--            evicts  '1' if the server is set to evict; '2' if it has slots and was lately set to evict any key
-- A term is one process's unbroken time as a primary. Its name is the replication id, which a restart or promotion changes.
--
--   pass's term   ledger's first field                    the slot
--   another       anything                                is closed: the client has to check in
--   this one      this term                               grants to a pass in mode 'o'
--   this one      missing, and may have been evicted      becomes 'lost'
--   this one      'lost'                                  grants once a pass in mode 'o' names that loss
--   this one      missing, or an earlier term             grants once a pass in mode 'o' comes
local ledger = KEYS[#KEYS]
local mode, evicts, passTerm, passRest = string.match(ARGV[1], '^(.)(.)(%S*) ()')

local function infoField(section, name)
  local text = redis.pcall('INFO', section)
  local at = type(text) == 'string' and string.find(text, name, 1, true)
  return at and string.match(text, '^[^\r]*', at + #name)
end

local presentTerm
local function term()
  presentTerm = presentTerm or infoField('replication', 'master_replid:') or '?'
  return presentTerm
end

local evictions
local function hasEvicted()
  evictions = evictions or infoField('stats', 'evicted_keys:') or '0'
  return evictions ~= '0'
end

-- A full Redis refuses a script only at its first write, and never for this one, which changes nothing.
local function ignoreMemoryLimit()
  redis.call('PERSIST', ledger)
end

local function markLost()
  local mark = string.format('lost:%.0f', micros())
  ignoreMemoryLimit()
  redis.call('HSET', ledger, '', mark)
  return mark
end

-- Returns the mark if records may have been evicted. Most of a Cluster's slots have no ledger yet, so there the policy
-- counts too. A server that shows no INFO may have lost them in any way.
local function lossMark(header)
  if header then return string.find(header, '^lost:') and header end
  local evicted = hasEvicted()
    and (evicts == '2' or not string.find(ledger, '^{%d+}') or string.find(infoField('memory', 'maxmemory_policy:') or '', '^allkeys'))
  return (evicted or term() == '?') and markLost()
end

local function readHeader()
  return redis.call('HMGET', ledger, '')[1]
end

-- Returns nothing if the slot may grant, else the refusal: '<term> <loss mark or nothing>'. KEYS[1] is the token counter.
local function refusalToGrant(header)
  if term() ~= passTerm then return term() .. ' ' end
  if header == passTerm and mode == 'o' then return nil end
  local catchUp, madeGood = string.match(ARGV[1], '^(%d+) (.*)', passRest)
  local loss = lossMark(header)
  if mode ~= 'o' or (loss and loss ~= madeGood) then return term() .. ' ' .. (loss or '') end
  redis.call('HSET', ledger, '', passTerm)
  -- This server's clock may be behind that of the one before it.
  if tonumber(catchUp) > micros() then
    redis.call('HSET', ledger, 'catchUp', math.ceil(catchUp / 1000) .. '@- ' .. catchUp .. ' .')
    local bound = tokenBound(micros(), catchUp)
    if bound > tonumber(redis.call('GET', KEYS[1]) or 0) then redis.call('SET', KEYS[1], bound) end
  end
end

-- Whether a holder may put back a lease that is not here. If so, also whether it may replace another holder, which is
-- then a leftover in older data. Neither is allowed once the slot has granted, so a late request does no harm.
local function mayReclaim()
  local header = readHeader()
  if header == term() then return false end
  local loss = lossMark(header)
  if loss then return true, mode == 'r' and string.find(loss, ':replaced$') end
  return mode == 'r', mode == 'r'
end

-- Whether a lease that is not here may be the server's fault, rather than have been taken from its holder.
local function mayHaveForgotten()
  return mode ~= 'n' and (term() ~= passTerm or mayReclaim())
end

-- Returns the owner, the milliseconds left, the time of the grant and the term, or nothing if there is no record.
-- `text` is the record, or false for none, if the caller has read it already.
local function recorded(key, text)
  if text == nil then text = redis.call('HMGET', ledger, key)[1] end
  local expiry, writer, since, owner = string.match(text or '', '^(%d+)@(%S+) (%d*) ?(.*)')
  return owner, owner and expiry - math.floor(micros() / 1000), since, writer
end

local function recordHead(millis)
  return math.floor(micros() / 1000) + millis .. '@' .. string.sub(term(), 1, 6) .. ' '
end

-- For a key that is missing: its owner and milliseconds left, if it may have been evicted, here or on the server that
-- wrote the record. Otherwise it has expired, or was deleted on purpose.
local function evictedOwner(key)
  local owner, millisLeft, _, writer = recorded(key)
  if owner and millisLeft > 0 and (hasEvicted() or writer ~= string.sub(term(), 1, 6)) then return owner, millisLeft end
end

-- Records are written together, by saveRecords.
local unsaved, lastMillis, lastExpiry, nowText = {}
local function record(key, owner, millis, since)
  if millis ~= lastMillis then lastMillis, lastExpiry = millis, recordHead(millis) end
  if not since then nowText = nowText or math.floor(micros() / 1000) .. '' end
  unsaved[#unsaved + 1] = key
  unsaved[#unsaved + 1] = lastExpiry .. (since or nowText) .. ' ' .. owner
end

local function saveRecords(results)
  if unsaved[1] then redis.call('HSET', ledger, unpack(unsaved)) end
  return results
end

-- Returns a mutex's holder. If only the record has it, also its milliseconds left.
local function holderOf(lock)
  local holder = redis.call('GET', lock)
  if holder then return holder end
  return evictedOwner(lock)
end

-- As holderOf, after an MGET that gave `value`. A key of another type is another program's.
local function holderAfter(value, lock)
  return value or (redis.call('EXISTS', lock) == 1 and '?') or holderOf(lock)
end

local function hold(lock, owner, millis, since)
  redis.call('SET', lock, owner, 'PX', millis)
  record(lock, owner, millis, since)
end

-- As hold, for the present holder. It never shortens the lease: this may be a late request from before an extension.
local function prolong(lock, owner, millis, text)
  local recordedOwner, millisLeft, since = recorded(lock, text)
  if recordedOwner ~= owner then millisLeft, since = 0, nil end
  local longest = math.max(redis.call('PTTL', lock), millisLeft)
  hold(lock, owner, longest > tonumber(millis) and longest or millis, since)
end
