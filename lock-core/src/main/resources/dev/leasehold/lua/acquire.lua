-- Takes n locks, or joins their queues. Asking again with the same owner confirms a grant or keeps a place.
-- KEYS     the token counter; n locks; n queues
-- ARGV     milliseconds for which nothing may be granted; the channel prefix; n owners; n lease times in ms;
--          n times to keep a place in the queue, in ms, or '0' to stay out of it
-- Returns  for each: {first token, how many} if granted; {0, holder's PTTL, holder} if held; {-1, ms} if quiet
local n = (#KEYS - 1) / 2
local quiet = ARGV[1] ~= '0'
local anyQueue = redis.call('EXISTS', unpack(KEYS, n + 2)) > 0

local function contend(lock, queue, owner, lease, place)
  local holder = redis.call('GET', lock)
  if holder == owner and not quiet then
    redis.call('PEXPIRE', lock, lease)
    return tokens()
  end
  if not holder and not quiet then
    local first, millisLeft = firstWaiter(queue)
    if not first or first == owner then
      redis.call('SET', lock, owner, 'NX', 'PX', lease)
      dequeue(queue, owner)
      return tokens()
    end
    offer(lock, queue, first, millisLeft)
    holder = first
  end
  if place ~= '0' and holder ~= owner then enqueue(queue, owner, place) end
  if not holder or holder == owner then return {-1, tonumber(ARGV[1])} end
  return {0, redis.call('PTTL', lock), string.sub(holder, 1, 400)}
end

local results = {}
for i = 1, n do
  local lock, queue, owner, lease = KEYS[1 + i], KEYS[1 + n + i], ARGV[2 + i], ARGV[2 + n + i]
  local open = not quiet and not (anyQueue and (n == 1 or redis.call('EXISTS', queue) == 1))
  if open and redis.call('SET', lock, owner, 'NX', 'PX', lease) then
    results[i] = tokens()
  else
    results[i] = contend(lock, queue, owner, lease, ARGV[2 + 2 * n + i])
  end
end
return results
