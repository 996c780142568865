-- Shared functions of check-in.lua: rounds. It needs gate.lua and members.lua.
--
-- In a round, each member puts back the leases that it still holds, and then reports. When the round ends, the server
-- knows of every lease that was valid when it began.
--
--   round                began because                       ends early when
--   rebuilding           gate.lua started the gate afresh    those who came back are exactly those on the newest copy,
--                                                            one of them was confirmed, and short leases have run out
--   any other            a client has a doubt                every member has reported
--
-- Otherwise it ends after the longest leaseTime. A doubt is a client's sign that one slot may lack leases, such as an
-- evicted ledger: Passes.java lists them.
local SHORT_LEASE = 1000 -- Membership.SHORT_LEASE_MILLIS
-- Enough for 100 shards behind one address.
local PROVEN_BYTES = 4100
-- Sets a new list's versions apart from those of the old one that nobody has reported.
local VERSION_GAP = 2 ^ 20

local function isRoundRunning()
  return gate.settled < gate.round
end

local function roundDeadline()
  return (gate.rebuilding == 1 and gate.since or gate.roundAt) + gate.longest
end

-- A report names its round, so the client's copy was still good after that round began.
local function takeReport(me)
  if gate.rebuilding == 1 then
    gate.longest = math.max(gate.longest, tonumber(client.longest))
    gate.catchUp = math.max(gate.catchUp, 2 * client.floor - micros()) -- As tokens.lua describes.
    if client.version then gate.since = gate.roundAt end
    if client.version and gate.lineage == '' then gate.lineage = client.lineage or '' end
    if client.version and (client.lineage or gate.lineage) ~= gate.lineage then gate.twoLists = 1 end
  end
  if tonumber(client.reclaimed) ~= gate.round or me.round == gate.round then return end
  me.round, gate.reported = gate.round, gate.reported + 1
  if gate.rebuilding == 0 or not client.version then return end

  gate.backCount, gate.backSum = gate.backCount + 1, (gate.backSum + me.id) % ID_SPACE
  if client.confirmed then
    confirm(me)
    gate.backConfirmed = 1
  end
  if tonumber(client.version) > gate.listVersion then
    gate.listVersion, gate.listCount, gate.listSum = tonumber(client.version), tonumber(client.count), tonumber(client.sum)
    gate.listNames = client.names or ''
  end
end

local function endRoundIfDone()
  local allBack = gate.backConfirmed == 1 and gate.backCount == gate.listCount and gate.backSum == gate.listSum
  local early = gate.rebuilding == 0 and gate.reported == gate.count
    or gate.rebuilding == 1 and allBack and gate.twoLists == 0 and now >= gate.roundAt + SHORT_LEASE
  if isRoundRunning() and (early or now >= roundDeadline()) then
    if gate.rebuilding == 1 then gate.version = math.max(gate.version, gate.listVersion + VERSION_GAP) end
    -- Where slots can come from other primaries, this list alone does not cover them: see SlotCoverage.java.
    if client.alone or now >= gate.roundAt + gate.longest then gate.covered = gate.roundSlots end
    gate.settledSlots, gate.settledSum = gate.rebuilding == 0 and early and gate.roundSlots or '', gate.sum
    gate.settled, gate.rebuilding, gate.closed, gate.listNames = gate.round, 0, '', ''
    -- A round costs each member two check-ins, so the more there are, the longer the next one waits.
    gate.nextRoundAt = now + math.min(gate.count, 1000)
  end
  if gate.lineage == '' and gate.rebuilding == 0 then gate.lineage = client.id .. '.' .. now end
end

local function takeDoubts()
  if client.wasCovered == gate.covered and client.lineage == gate.lineage then
    gate.covered, gate.catchUp = client.covered, math.max(gate.catchUp, tonumber(client.catchUp))
  end
  if client.proved then gate.proven = string.sub(gate.proven .. ' ' .. client.proved, -PROVEN_BYTES) end
  local mayBegin = not isRoundRunning() and (now >= gate.nextRoundAt or gate.nextRoundAt > now + 1000)
  if mayBegin and gate.round <= (tonumber(client.wantsRoundAfter) or 0) then
    gate.round, gate.roundAt, gate.reported = math.max(gate.round + 1, micros()), now, 0
    gate.roundSlots = client.ranges
    for _, member in ipairs(allMembers()) do askToCheckIn(member.id) end
  end
end

-- Returns how many members the round waits for, of how many, and their names if those are known.
local function awaited()
  local names = {}
  for id, name in string.gmatch(gate.rebuilding == 1 and gate.listNames or memberNames(), '(%d+)=(%S+)') do
    local text = redis.call('HMGET', key, 'm' .. id)[1]
    if not text or parseMember(id, text).round ~= gate.round then names[#names + 1] = name end
  end
  if gate.rebuilding == 0 then return gate.count - gate.reported, gate.count, table.concat(names, ', ') end
  return math.max(gate.listCount - gate.backCount, 0), gate.listCount, table.concat(names, ', ')
end
