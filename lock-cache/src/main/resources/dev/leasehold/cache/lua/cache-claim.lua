-- Checks n entries, and takes the rebuild lease of each that needs one.
-- KEYS     n entries
-- ARGV     the channel; n owners; n lease times in ms; n generations, below which a value or lease is void;
--          n stamps of a value to load again, or '0'
-- Returns  for each: {0, entry} if it has a fresh value; {1, stamp} if granted; {2, stamp, ms left, owner} if held
local n = #KEYS
local now = micros()

local function claim(key, owner, lease, generation, rejected)
  local e = read(key)
  if e.owner == owner then return {1, tonumber(e.leaseStamp)} end
  if tonumber(e.generation) < tonumber(generation) then dropValue(e) end
  if e.kind ~= '-' and tonumber(e.freshUntil) > now and e.stamp ~= rejected then return {0, e.raw} end
  if tonumber(e.leaseUntil) > now and tonumber(e.leaseGeneration) >= tonumber(generation) then
    if e.waited == '0' then
      e.waited = '1'
      rewrite(key, e, 1)
    end
    return {2, tonumber(e.leaseStamp), math.ceil((tonumber(e.leaseUntil) - now) / 1000), e.owner}
  end
  local stamp = grantLease(e, owner, lease, generation)
  if e.kind == '-' then write(key, e, lease) else rewrite(key, e, lease) end
  return {1, stamp}
end

local results = {}
for i = 1, n do
  results[i] = claim(KEYS[i], ARGV[1 + i], ARGV[1 + n + i], ARGV[1 + 2 * n + i], ARGV[1 + 3 * n + i])
end
return results
