-- Tests or adds n keys in a Bloom filter. A filter is a 64-byte header, "LHB1 <bits> <hashes> <stamp> <generation>"
-- padded with spaces, and then its bits. An addition does not create a missing filter.
-- KEYS     the filter; for an addition also its generation, only so that a Cluster refuses it while the two are apart
-- ARGV     '1' to add, or '0' to test; n first hashes; n second hashes
-- Returns  for each: the filter's generation, negated if the key is surely not in it; 0 if there is no filter
local n, adding = (#ARGV - 1) / 2, ARGV[1] == '1'
local header = redis.pcall('GETRANGE', KEYS[1], 0, 63)
local bits, hashes, generation = string.match(type(header) == 'string' and header or '', '^LHB1 (%d+) (%d+) %d+ (%d*)')
if not bits then return 0 end
generation = tonumber(generation) or 0

if adding then
  -- A script whose first write only sets an expiry may go on when memory is full.
  local millisLeft = redis.call('PTTL', KEYS[1])
  if millisLeft > 0 then redis.call('PEXPIRE', KEYS[1], millisLeft) else redis.call('PERSIST', KEYS[1]) end
end

local results = {}
for i = 1, n do
  results[i] = generation
  local position, step = tonumber(ARGV[1 + i]), tonumber(ARGV[1 + n + i])
  for round = 1, tonumber(hashes) do
    position, step = (position + step) % bits, step + round
    if adding then
      redis.call('SETBIT', KEYS[1], 512 + position, 1)
    elseif redis.call('GETBIT', KEYS[1], 512 + position) == 0 then
      results[i] = -generation
      break
    end
  end
end
return results
