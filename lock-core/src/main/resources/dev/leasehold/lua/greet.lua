-- Finds out whether this server replaced another, and for how long it must therefore grant nothing.
-- KEYS[1]  the marker, left out while its slot migrates. A hash:
--            run, promotion  the process and the promotion that it was last seen on
--            place           that server's name among the sentinels or in the Cluster, or ''
--            since           when that began, at the latest, in server milliseconds
--            wait            how long after `since` leases from before may last; 0 if nothing was replaced
--            <number>        a lease time in use, and until when
--            <number>?<name> the same for one client's lease of over a minute, which that client withdraws
-- ARGV     1, 2 the run and promotion that the client remembers, or ''; 3 for how many ms it has known them;
--          4 its longest lease; 5 the longest lease that it last heard of; 6 '1' on a new connection;
--          7 a name for this run, starting with '?', in case INFO is denied; 8 this server's place;
--          9 ms of quiet time that came with a slot from another server, or with another marker;
--          10 '?' and this client's name; 11 '1' if its longest lease is one that it will withdraw;
--          12 '1' if it comes from the primary that this server has replaced
-- Returns  {run, promotion, milliseconds to stay quiet, longest lease in use}
local marker = KEYS[1]
local knownRun, knownPromotion, ownLease, place = ARGV[1], ARGV[2], tonumber(ARGV[4]), ARGV[8]
local function onMarker(command, ...)
  return marker and redis.call(command, marker, ...) or {}
end

-- Fails on a replica. And a script that has begun to write may go on when memory is full.
onMarker('PERSIST')
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local stored, leases = {}, {}
local fields = onMarker('HGETALL')
for i = 1, #fields, 2 do
  local lease, client = string.match(fields[i], '^(%d+)(.*)')
  if client == ARGV[10] then
    onMarker('HDEL', fields[i])
  elseif lease then
    leases[#leases + 1] = {tonumber(lease), tonumber(fields[i + 1]), fields[i]}
  else
    stored[fields[i]] = fields[i + 1]
  end
end
if place == '' then place = stored.place or '' end
local fromElsewhere = (stored.place or '') ~= '' and stored.place ~= place

local run, promotion, uptime, promoted, migrated
local server = redis.pcall('INFO', 'server')
if type(server) == 'string' then
  run = string.match(server, 'run_id:(%w+)')
  uptime = tonumber(string.match(server, 'uptime_in_seconds:(%d+)'))
  local replication = redis.pcall('INFO', 'replication')
  promotion = type(replication) == 'string' and string.match(replication, 'master_replid2:(0*[1-9a-f]%x*)')
  promoted = promotion
  migrated = fromElsewhere and string.find(server, '_mode:cluster')
end
if not run and fromElsewhere then
  run, promoted = ARGV[7], true
elseif not run then
  -- Without INFO, a marker that vanished along with the connection is the only sign of a restart.
  run = stored.run or (ARGV[6] == '0' and knownRun ~= '' and knownRun) or ARGV[7]
end
-- Redis forgets a promotion when it frees its backlog, which is no new server.
promotion = promotion or (stored.run == run and stored.promotion) or (knownRun == run and knownPromotion) or ''

local remembered = knownRun == run and knownPromotion == promotion
local replacedForClient = knownRun ~= '' and not remembered
local since, wait = tonumber(stored.since), tonumber(stored.wait)
local longest, owed = ownLease, tonumber(ARGV[9])
for _, lease in ipairs(leases) do longest = math.max(longest, lease[1]) end

if stored.run ~= run or stored.promotion ~= promotion then
  -- A wait that was under way goes on. It was timed by another clock, perhaps.
  if since then owed = math.max(owed, math.min(since + wait - now, wait)) end
  -- A promotion has no timestamp. Uptime is rounded, so it may be up to a second too long.
  -- A restart hides a promotion, while the old primary's leases may have been confirmed until just now.
  promoted = promoted or ARGV[12] == '1' or (fromElsewhere and not migrated)
  since = now - (promoted and 0 or math.max((uptime or 0) - 1, 0) * 1000)
  local otherRun = stored.run and string.sub(stored.run, 1, 1) ~= '?' and not migrated
  wait = (otherRun or promoted) and not remembered and longest or 0
end
if replacedForClient then wait = math.max(wait, longest, tonumber(ARGV[5])) end
since = math.min(since, remembered and now - ARGV[3] or now)
if owed > 0 then wait = math.max(wait, now + owed - since) end

longest = ownLease
for _, lease in ipairs(leases) do
  if lease[2] < now then onMarker('HDEL', lease[3]) else longest = math.max(longest, lease[1]) end
end
-- Requests go on using this lease time for up to 2.5 s before the next greeting.
onMarker('HSET', 'run', run, 'promotion', promotion, 'place', place, 'since', since, 'wait', wait,
  ARGV[11] == '1' and ARGV[4] .. ARGV[10] or ARGV[4], now + ownLease + 2500)
return {run, promotion, math.max(since + wait - now, 0), longest}
