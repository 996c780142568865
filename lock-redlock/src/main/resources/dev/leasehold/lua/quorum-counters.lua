-- Shared functions: the token counters of a quorum's node, in the hash KEYS[1]. Names share counters by hash code.
-- They count only on the process that was admitted, by the marker in KEYS[2]. On any other there is no floor.

local floor, counters, raised = nil, {}, {}

-- Reads the n counters that are named from ARGV[from] on.
local function loadCounters(from, n)
  local stored = redis.call('HMGET', KEYS[1], 'run', 'floor', unpack(ARGV, from, from + n - 1))
  floor = stored[1] == redis.call('HGET', KEYS[2], 'run') and tonumber(stored[2])
  if floor then
    for i = 1, n do counters[ARGV[from + i - 1]] = math.max(floor, tonumber(stored[2 + i]) or 0) end
  end
end

-- Raises a counter to at least the proposal, and returns what it was before.
local function raise(counter, proposal)
  local before, token = counters[counter], tonumber(proposal)
  if token > before then
    counters[counter] = token
    raised[#raised + 1] = counter
    raised[#raised + 1] = proposal
  end
  return before
end

local function storeCounters()
  if #raised > 0 then redis.call('HSET', KEYS[1], unpack(raised)) end
end

