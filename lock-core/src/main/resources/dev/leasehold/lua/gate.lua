-- Shared functions of check-in.lua: the gate's state, and whether this server has replaced another. It needs tokens.lua.
--
--   the gate in KEYS[1]           other evidence                                    the server
--   is from this term             none                                              stays as it is
--   is from this term             a confirmed member of another term turns up       closes
--   is from this term             one of this term turns up, and is not listed      is open, and its slots need new proof
--   is from this term             it was promoted again without having followed     closes
--   is from this process          no promotion since (a replica joined or left)     stays as it is
--   is missing, or another's      a client has seen this term open                  is open, and rebuilds its members
--   is missing, or another's      the client knew another term                      closes
--   is missing, or another's      the client accepts the risk                       opens
--   is missing                    its configuration declares a first start          opens
--   is missing, or another's      none                                              closes
--
-- It stays closed for the longest leaseTime in use, unless rounds.lua opens it sooner. That time counts from now if it
-- was promoted or has evicted keys, and otherwise from the start of its process, so it may be over already.
local key, now = KEYS[1], math.floor(micros() / 1000)

local client = {}
for i = 1, #ARGV, 2 do client[ARGV[i]] = ARGV[i + 1] end

local sections = {}
local function info(section, name)
  sections[section] = sections[section] or redis.pcall('INFO', section)
  local text = sections[section]
  local at = type(text) == 'string' and string.find(text, '\n' .. name .. ':', 1, true)
  return at and string.match(text, '^[^\r]*', at + #name + 2) or nil
end

local term = info('replication', 'master_replid') or '?'

-- Sentinels can fail over and back before the old primary has heard of it, and it then keeps its replication id. The
-- only trace is one more REPLICAOF NO ONE. A Cluster, where there is no second key, cannot do that.
local function callsOf(command)
  return tonumber(string.match(KEYS[2] and info('commandstats', 'cmdstat_' .. command) or '', '%d+')) or 0
end
local promotions = callsOf('slaveof') + callsOf('replicaof')

-- The gate's fields, beside one for each member. Times are the server's milliseconds.
--   term, run, era            the replication id; the process; the replication id when the gate last started afresh
--   promotions                the count of those commands at the last check-in
--   closed, since             '', 'replaced', 'unproven' or 'late' (a member came after it had opened); when its wait began
--   startedAt                 when the process started or, if it was promoted, when that was noticed
--   longest, catchUp          the longest leaseTime in use; when the clock passes the tokens of earlier servers
--   policy, sweepAt           the eviction policy; when to read that again and drop expired members
--   allKeysAt                 where there are slots, when that policy was last seen to be allkeys-*
--   covered, proven           the slots in which it knows of every lease; the terms of hidden shards that do
--   lineage                   names the list of members through its rebuildings; covered slots count only for that list
--   replicaTerm, replicaAt    when it last had a replica
-- For members.lua:
--   version, count, sum       the list of members: its version, its length and the sum of its ids
--   confirmed, copiesUntil    how many are confirmed; until when one of those may have a good copy
--   newest, lastJoin          the last member to join, and the version that it made
--   acknowledged              the highest version that a confirmed member has shown
--   recent, previous          the last two confirmed members to check in, which are asked to confirm a newcomer
-- For rounds.lua:
--   round, settled            the numbers of the last round that began, and of the last that ended
--   roundAt, roundSlots       when it began, and the slots that it will cover
--   reported, nextRoundAt     how many members have reported; the earliest start of another round
--   rebuilding                1 while the list is being rebuilt from the members' copies
--   twoLists                  1 if those are of two lineages, so that none is the newest
--   list..., back...          meanwhile, the newest copy shown; those who have come back with a copy
local TEXTS = {'term', 'run', 'era', 'closed', 'policy', 'covered', 'roundSlots', 'settledSlots', 'proven', 'recent', 'previous', 'newest', 'listNames',
  'replicaTerm', 'lineage'}
local NUMBERS = {'promotions', 'since', 'startedAt', 'longest', 'catchUp', 'sweepAt', 'allKeysAt', 'replicaAt',
  'version', 'count', 'sum', 'confirmed', 'acknowledged', 'lastJoin', 'copiesUntil',
  'round', 'roundAt', 'settled', 'reported', 'settledSum', 'nextRoundAt',
  'rebuilding', 'twoLists', 'listVersion', 'listCount', 'listSum', 'backCount', 'backSum', 'backConfirmed'}
local gate, texts, numbers = {}

local function loadGate()
  texts, numbers = redis.call('HMGET', key, unpack(TEXTS)), redis.call('HMGET', key, unpack(NUMBERS))
  for i = 1, #TEXTS do
    texts[i] = texts[i] or ''
    gate[TEXTS[i]] = texts[i]
  end
  for i = 1, #NUMBERS do
    numbers[i] = (numbers[i] or 0) + 0
    gate[NUMBERS[i]] = numbers[i]
  end
end

local function saveGate()
  local changes = {}
  local function collect(names, loaded)
    for i = 1, #names do
      if gate[names[i]] ~= loaded[i] then
        changes[#changes + 1] = names[i]
        changes[#changes + 1] = gate[names[i]]
      end
    end
  end
  collect(TEXTS, texts)
  collect(NUMBERS, numbers)
  if changes[1] then redis.call('HSET', key, unpack(changes)) end
end

local function hasFormerTerm()
  return string.find(info('replication', 'master_replid2') or '', '[^0]')
end

local function wasPromoted()
  return promotions > 0 or hasFormerTerm()
end

local function hasEvicted()
  return (info('stats', 'evicted_keys') or '0') ~= '0'
end

-- Whether this has been the primary ever since what the gate or the client knows. CONFIG RESETSTAT lowers the count.
local function isUnbroken(known)
  return term ~= '?' and promotions <= (tonumber(known.promotions) or 0)
    and (known.term == term or (known.run == info('server', 'run_id') and not hasFormerTerm()))
end

-- Starts the gate afresh. The members in older data are not evidence: those who joined later would be missing.
-- `closed` is the reason, or ''. With `rebuilds`, the members are called on to reclaim their leases.
local function reset(closed, rebuilds, fromNow)
  local longest, catchUp, round = math.max(gate.longest, tonumber(client.leaseTime)), gate.catchUp, gate.round
  redis.call('DEL', key)
  loadGate()
  gate.term, gate.era, gate.run = term, term, info('server', 'run_id') or term .. client.id
  gate.closed, gate.longest, gate.catchUp = closed, longest, catchUp
  -- Uptime is rounded, so it may be up to a second too long.
  local age = math.max((tonumber(info('server', 'uptime_in_seconds')) or 0) - 1, 0) * 1000
  gate.startedAt = wasPromoted() and now or now - age
  -- One that has just restarted has no replica yet, and sentinels may be promoting the one that it had.
  if closed ~= '' and not wasPromoted() then gate.replicaTerm, gate.replicaAt = term, gate.startedAt end
  -- A restart hides a promotion, so where witnesses name the primary, a young process may have taken over only now.
  gate.since = (fromNow or (client.witnessed and age < longest)) and now or gate.startedAt
  gate.round, gate.roundAt, gate.rebuilding = math.max(round + 1, micros()), now, rebuilds and 1 or 0
  gate.settled = rebuilds and 0 or gate.round
  gate.roundSlots = client.ranges
  gate.covered = (not rebuilds or (closed == '' and client.alone)) and client.ranges or ''
end

local function checkIdentity()
  local sawOpen = client.open and isUnbroken(client)
  if gate.term ~= term and gate.term ~= '' and isUnbroken(gate) then gate.term = term end
  local knewThisTerm = gate.term == term and gate or client.term == term and client
  if knewThisTerm and promotions > (tonumber(knewThisTerm.promotions) or 0) then
    reset('replaced', true, true)
    -- The ledger has this term too, so it would go on granting to a client that has yet to check in.
    redis.call('HSET', KEYS[2], '', string.format('lost:%.0f:replaced', micros()))
  end
  if gate.term == term then
    local isUnlisted = client.version and gate.rebuilding == 0 and not redis.call('HMGET', key, 'm' .. client.id)[1]
    if isUnlisted and client.confirmed and client.term ~= term and not isUnbroken(client) then
      reset('late', true, true)
    elseif isUnlisted and client.term == term and client.lineage == gate.lineage and not client.alone then
      -- The gate has been in another slot, so this list is an old one.
      gate.lineage, gate.covered = '', ''
    end
    if sawOpen and gate.closed ~= '' and gate.closed ~= 'late' then gate.closed, gate.covered = '', client.alone and client.ranges or '' end
  elseif sawOpen then
    reset('', true, true)
  elseif client.term then
    reset('replaced', true, client.version or (gate.term == '' and hasEvicted()))
  elseif client.allowsUnproven then
    reset('', false)
  else
    local isNew = string.find(info('server', 'config_file') or '', 'leasehold-first-start', 1, true)
      and gate.term == '' and not wasPromoted() and not hasEvicted()
    if isNew then reset('', false) else reset('unproven', true, hasEvicted() and gate.term == '') end
  end
  -- A client that is denied the count must not lower it, or the next one to see it would take that for a promotion.
  if type(sections.commandstats) == 'string' then gate.promotions = promotions end
end
