-- Shared functions: a cache entry. It can hold a value, a rebuild lease and the mark of a database write in progress.
-- The format is one line and then the value's bytes, with times and stamps in server microseconds:
--   LH2 <kind> <writer> <write until> <generation> <stamp> <fresh until>
--       <lease generation> <lease stamp> <lease until> <waited> <owner>
-- The kind is V for a value, A for absence and - for neither. The writer is the stamp of a write's lease, or 0.

local function text(number)
  return string.format('%.0f', number)
end

local function dropValue(entry)
  entry.kind, entry.generation, entry.stamp, entry.freshUntil, entry.payload = '-', '0', '0', '0', ''
end

local function dropLease(entry)
  entry.leaseGeneration, entry.leaseStamp, entry.leaseUntil, entry.waited, entry.owner = '0', '0', '0', '0', ''
end

-- The stamp tells this lease from one that a late copy of the same request takes after an invalidation.
local function grantLease(e, owner, millis, generation)
  local stamp = math.max(micros(), tonumber(e.leaseStamp) + 1, tonumber(e.stamp) + 1, tonumber(e.writer) + 1)
  e.leaseGeneration, e.leaseStamp, e.leaseUntil, e.owner = generation, text(stamp), text(micros() + millis * 1000), owner
  return stamp
end

-- Anything else at the key reads as an empty entry. MGET, unlike GET, does not fail on another type.
local function read(key)
  local raw = redis.call('MGET', key)[1] or ''
  local e, first, last = {raw = raw}
  first, last, e.kind, e.writer, e.writeUntil, e.generation, e.stamp, e.freshUntil, e.leaseGeneration, e.leaseStamp,
    e.leaseUntil, e.waited, e.owner =
    string.find(raw, '^LH2 ([VA%-]) (%d+) (%d+) (%d+) (%d+) (%d+) (%d+) (%d+) (%d+) ([01]) ([^\n]*)\n')
  if first then
    e.headerLength = last
  else
    e.writer, e.writeUntil = '0', '0'
    dropValue(e)
    dropLease(e)
  end
  return e
end

local function write(key, e, millis)
  local header = table.concat({'LH2', e.kind, e.writer, e.writeUntil, e.generation, e.stamp, e.freshUntil,
    e.leaseGeneration, e.leaseStamp, e.leaseUntil, e.waited, e.owner}, ' ')
  redis.call('SET', key, header .. '\n' .. (e.payload or string.sub(e.raw, e.headerLength + 1)), 'PX', millis)
end

-- Writes the entry back, to last as long as before and at least the given milliseconds.
local function rewrite(key, entry, millis)
  write(key, entry, text(math.max(redis.call('PTTL', key), tonumber(millis))))
end

