-- Keeps a generation: the number below which a shard's entries, or a Bloom filter, are void. Generation.java explains
-- the rules. Times and stamps are server microseconds.
-- KEYS     the generation, a hash:
--            generation       the number itself
--            term, run        the replication id and the process for which it holds
--            last             the stamp of the latest change; stamps only grow
--            unreplicated     until when changes may be acknowledged that no replica has, or 0
--            priorTerm, priorLast  the term before, and the last stamp that this server has from it
--            priorGeneration  the generation to go back to if a witness vouches for the prior term, or 0
--            startedAt        when this process started, at the latest
--            promotions       that process's count of promotions, as in cache-server.lua
--          and those of cache-number.lua
-- ARGV     the channel for changes; the slot's channel for stamps; then n of each:
--            the action: 'check', 'changed' (stamps a change), 'unreplicated' (the same, and no replica has it), 'clear'
--            for how many ms the key must last, or '0' for no expiry
--            the term that the client knows, or ''; the highest stamp that it knows from that term;
--            when it last checked in that term, or '0' if it cannot be a witness
-- Returns  for each: {generation, server time, term, last, unreplicated}
local key, n = KEYS[1], (#ARGV - 2) / 5
local UNREPLICATED_MICROS = 10000000
local FIELDS = {'term', 'run', 'priorTerm', 'generation', 'last', 'unreplicated', 'priorLast', 'priorGeneration', 'startedAt',
  'promotions'}
local TEXT_FIELDS = 3
local now = micros()
local term, replication = serverTerm()

-- A script whose first write is a deletion may go on when memory is full. On a replica, this fails.
if type(redis.pcall('HDEL', key, '')) ~= 'number' then redis.call('DEL', key) end

local s, stored = {}, redis.call('HMGET', key, unpack(FIELDS))
for i, field in ipairs(FIELDS) do
  s[field] = i <= TEXT_FIELDS and (stored[i] or '') or tonumber(stored[i]) or 0
end
local isNew, dirty, voided = s.term == '', false, false

local function nextStamp(above)
  s.last, dirty = math.max(now, s.last + 1, above + 1), true
  return s.last
end

-- The data came from another server, or from a snapshot, and may lack changes that were acknowledged.
local function takeOver(mark)
  local server = redis.pcall('INFO', 'server')
  if type(server) ~= 'string' then server = '' end
  local run = string.match(server, 'run_id:(%w+)') or ''
  local uptime = tonumber(string.match(server, 'uptime_in_seconds:(%d+)')) or 0
  local promoted = string.find(replication, 'master_replid2:0*[1-9a-f]')
  local migrated = not promoted and string.find(server, '_mode:cluster', 1, true)
  s.priorTerm, s.priorLast, s.priorGeneration, dirty = s.term, s.last, 0, true
  -- A primary also changes its replication id when it gets its first replica, which loses nothing.
  if isNew or promoted or run ~= s.run or run == '' then
    if s.unreplicated == 0 or migrated then s.priorGeneration = s.generation end
    s.generation = nextStamp(mark)
  end
  s.term, s.run, s.startedAt = term, run, (math.floor(now / 1000000) - uptime + 1) * 1000000
end

-- Compares what the client knows with what this server has.
local function hearWitness(knownTerm, mark, checkedAt)
  local kept = knownTerm == term and s.last or knownTerm == s.priorTerm and s.priorLast or 0
  if mark > kept then
    if s.priorGeneration > 0 and mark >= s.priorGeneration then s.priorGeneration, dirty = 0, true end
    if mark >= s.generation then s.generation, voided = nextStamp(mark), true end
  elseif knownTerm == s.priorTerm and s.priorGeneration > 0 and checkedAt >= s.startedAt then
    s.generation, s.priorGeneration, dirty = s.priorGeneration, 0, true
  end
end

local run, promotions, firstMark = s.run, countPromotions(), tonumber(ARGV[3 + 3 * n])
if s.term ~= term then takeOver(firstMark) end
if promotions > s.promotions and s.run == run and not isNew then
  -- Another server was the primary meanwhile, and no witness of this one knows what that acknowledged.
  s.generation, s.priorGeneration, voided = nextStamp(firstMark), 0, true
end
if promotions ~= s.promotions then s.promotions, dirty = promotions, true end
if s.unreplicated > 0 and s.unreplicated < now then s.unreplicated, dirty = 0, true end

local keepMillis, forEver, stamped = 0, false, false
for i = 3, 2 + n do
  local action, millis, mark = ARGV[i], tonumber(ARGV[i + n]), tonumber(ARGV[i + 3 * n])
  keepMillis, forEver = math.max(keepMillis, millis), forEver or millis == 0
  hearWitness(ARGV[i + 2 * n], mark, tonumber(ARGV[i + 4 * n]))
  if action ~= 'check' then stamped = nextStamp(mark) end
  if action == 'clear' then
    s.generation, s.priorGeneration, voided = s.last, 0, true
  elseif action == 'unreplicated' then
    s.unreplicated = math.max(s.unreplicated, now + UNREPLICATED_MICROS)
  end
end

if dirty then
  local words = {}
  for i, field in ipairs(FIELDS) do
    words[2 * i - 1], words[2 * i] = field, i <= TEXT_FIELDS and s[field] or string.format('%.0f', s[field])
  end
  redis.call('HSET', key, unpack(words))
end
local millisLeft = redis.call('PTTL', key)
if forEver then
  redis.call('PERSIST', key)
elseif isNew or (millisLeft >= 0 and millisLeft < keepMillis) then
  redis.call('PEXPIRE', key, string.format('%.0f', keepMillis))
end
-- Even if a replica acknowledges the change, another may be the one that is promoted.
if stamped then publish(ARGV[2], term .. ' ' .. string.format('%.0f', s.last) .. ' ' .. key) end
if voided then publish(ARGV[1], 'C') end

local results = {}
for i = 1, n do results[i] = {s.generation, now, term, s.last, s.unreplicated} end
return results
