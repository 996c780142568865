-- Shared function: numbers the changes of a shard. ChangeNumbers.java explains why.
-- A script that uses it takes the channel and then 1 or 0 as its first arguments. With 1, its first key is the
-- generation, and its other keys are the entries that it changes. The generation's hash keeps:
--   changes   the number of the latest change
--   <bucket>  that of the latest change to a key whose SHA-1 starts with these hex digits
local firstEntry = ARGV[2] == '1' and 2 or 1

-- Gives this script's changes the next number. Returns the generation's text, that number, and by each key's index a
-- number after which the key had not changed. With no generation it returns zeros: the next refuses earlier puts.
local function numberChanges()
  if firstEntry == 1 then return '0', 0, {} end
  -- A Cluster has many shards, so each gets fewer buckets.
  local digits = string.byte(KEYS[1]) == 123 and 2 or 3
  local fields = {'generation', 'changes'}
  for i = 2, #KEYS do fields[i + 1] = string.sub(redis.sha1hex(KEYS[i]), 1, digits) end
  local stored = redis.pcall('HMGET', KEYS[1], unpack(fields))
  if not stored[1] then return '0', 0, {} end

  local number = (tonumber(stored[2]) or 0) + 1
  local numberText = string.format('%.0f', number)
  local words, changedAt, seen = {'changes', numberText}, {}, {}
  for i = 2, #KEYS do
    local bucket = fields[i + 1]
    changedAt[i] = seen[bucket] or tonumber(stored[i + 1]) or 0
    seen[bucket], words[2 * i - 1], words[2 * i] = number, bucket, numberText
  end
  redis.call('HSET', KEYS[1], unpack(words))
  return stored[1], number, changedAt
end

