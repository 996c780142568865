-- One client's check-in with one primary: keeps it on the list of members, and tells it whether the server may grant.
-- It follows gate.lua, members.lua and rounds.lua, which have the rules.
-- KEYS     the gate; the ledger, where there are no slots
-- ARGV     names and values. Times are in ms, and a name that is left out means false or unknown.
--            id, name, leaseTime, trustedFor   the client, and for how long it relies on this answer
--            channel, ranges                   the prefix of the members' channels; the slots that this primary serves
--            allowsUnproven, witnessed         it takes the risk of a blank server; sentinels or a Cluster name the primary
--            term, run, promotions, open, longest   what it last heard from this primary, or from the one before
--            version, count, sum, confirmed, names   its copy of the list, if that is still good
--            floor                             no token so far was higher
--            reclaimed                         the round for which it has put back its leases
--            wasCovered, covered, catchUp      replaces the gate's covered slots, and bounds the tokens that came with them
--            lineage                           the list of members for which it knows those slots to be covered
--            alone, proving                    there is no other primary; it is proving slots that came from one
--            wantsRoundAfter                   it has a doubt that only a later round than this settles
--            doubtsTerms, proved               it doubts other processes behind this address; those that it has proved
--            leaving                           it holds nothing, and will not come back
-- Returns  one element: names and values, which CheckIn.java describes
if term == '?' and not client.allowsUnproven then
  return {{err = 'NOIDENTITY INFO is denied or shows no master_replid, so a restart or failover could not be noticed, and'
    .. ' two clients could hold one lock. Allow INFO, or accept that risk with allowUnprovenServer'}}
end
if info('replication', 'role') == 'slave' then return {{err = 'READONLY the server is a replica'}} end
-- A full Redis refuses a script only at its first write, and never for this one, which changes nothing.
redis.call('PERSIST', key)

loadGate()
checkIdentity()
if now >= gate.sweepAt or gate.sweepAt > now + 1000 then
  removeExpired()
  gate.sweepAt = now + 900
  gate.policy = (info('memory', 'maxmemory') or '0') ~= '0' and info('memory', 'maxmemory_policy') or 'noeviction'
  if not KEYS[2] and string.find(gate.policy, '^allkeys') then gate.allKeysAt = now end
end

local me = findOrJoin()
takeReport(me)
if client.leaving then
  remove(me)
  askToCheckIn(gate.recent)
  saveGate()
  return 1
end
endRoundIfDone()
exchangeConfirmations(me)
saveMember(me)
takeDoubts()

-- A replica that is still receiving its first copy can acknowledge nothing.
local replicas = tonumber(info('replication', 'connected_slaves')) or 0
for i = 0, replicas - 1 do
  local state = string.match(info('replication', 'slave' .. i) or '', 'state=([^,]*)')
  if state and state ~= 'online' then replicas = replicas - 1 end
end
-- SENTINEL FAILOVER promotes a replica seconds before it says so, and meanwhile the old primary seems only to have lost
-- it. So changes go on waiting for a replica for a while. A Cluster tells its primary at once.
local REPLICA_GRACE = 5000
if client.witnessed and KEYS[2] then
  local age = gate.replicaTerm == term and math.abs(now - gate.replicaAt) or REPLICA_GRACE
  if replicas > 0 and age > 900 then gate.replicaTerm, gate.replicaAt = term, now end
  if replicas == 0 and age < REPLICA_GRACE then replicas = 1 end
end
saveGate()

local reply = {'term', gate.term, 'run', gate.run, 'promotions', promotions, 'era', gate.era, 'closed', gate.closed, 'policy', gate.policy,
  'replicas', replicas, 'clock', micros(), 'tokenBound', tokenBound(micros(), gate.catchUp),
  'longest', gate.longest, 'catchUp', gate.catchUp, 'confirmed', me.confirmed, 'settled', gate.settled,
  'covered', gate.covered, 'lineage', gate.lineage, 'proven', client.doubtsTerms and gate.proven or ''}
local function add(...)
  local values = {...}
  for i = 1, #values do reply[#reply + 1] = values[i] end
end
if gate.rebuilding == 0 then
  local isNews = tonumber(client.version) ~= gate.version
  add('version', gate.version, 'count', gate.count, 'sum', gate.sum)
  if isNews then add('names', memberNames()) end
  if isNews and me.confirmed == 1 and gate.lastJoin > math.max(gate.acknowledged, me.joined) then add('again', 1) end
end
-- A ledger that was evicted before a change of policy can lack leases for a leaseTime after this answer has served.
if now < gate.allKeysAt + 2 * gate.longest + client.trustedFor then add('allKeys', 1) end
if client.proving then add('settledSlots', gate.settledSlots, 'settledSum', gate.settledSum) end
if isRoundRunning() then
  local missing, expected, names = awaited()
  add('round', gate.round, 'roundSlots', gate.roundSlots, 'endsWithin', roundDeadline() - now,
    'endsAfter', math.max(gate.rebuilding * (gate.roundAt + SHORT_LEASE - now), 0),
    'missing', missing, 'expected', expected, 'missingNames', names)
end
return {reply}
