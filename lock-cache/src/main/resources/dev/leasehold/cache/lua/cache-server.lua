-- Shared functions: which server this is.

-- Returns the server's term, which is its replication id: a restart or a failover changes it. The second result is
-- the text of INFO replication. Where INFO is denied, every server has the term '-'.
local function serverTerm()
  local info = redis.pcall('INFO', 'replication')
  if type(info) ~= 'string' then return '-', '' end
  local _, label = string.find(info, 'master_replid:', 1, true)
  return label and string.match(info, '^%w+', label + 1) or '-', info
end

-- Sentinels can fail over and back before the old primary has heard of it, and it then keeps its term. The only trace
-- is one more REPLICAOF NO ONE, so this counts those commands. A Cluster, whose keys start with a tag, cannot do that.
local function countPromotions()
  local stats = not string.find(KEYS[1], '^{%d+}') and redis.pcall('INFO', 'commandstats')
  if type(stats) ~= 'string' then return 0 end
  local function calls(label)
    local _, last = string.find(stats, label, 1, true)
    return last and tonumber(string.match(stats, '^%d+', last + 1)) or 0
  end
  return calls('cmdstat_slaveof:calls=') + calls('cmdstat_replicaof:calls=')
end

-- Counting takes ten times as long as reading the term, and can be left out where no replica has followed this term.
local function hasHadReplica(replication)
  return not string.find(replication, 'repl_backlog_active:0', 1, true)
end

