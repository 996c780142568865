-- Shared functions: the server's clock, and fencing tokens.

local clock, clockText
local function micros()
  if not clock then
    local time = redis.call('TIME')
    clock = time[1] * 1000000 + time[2]
    -- Redis is slow to format so large a number, and nine times in ten the digits are at hand.
    clockText = #time[2] == 6 and time[1] .. time[2]
  end
  return clock
end

-- Tokens that came from a server with a later clock are ahead of this one's. No script takes less than 2 microseconds,
-- so they grow at most half as fast as the clock, and one number bounds them: the time by which it has caught up. For
-- a token t, that is 2t less the present time.
local function tokenBound(now, catchUp)
  return math.max(now, math.ceil((now + catchUp) / 2))
end

-- Returns {first token, how many} from the counter in KEYS[1]. Tokens need only grow for each name, so one block
-- serves every name in a call. The block is the last 64 microseconds, less what is taken. So the counter follows the
-- clock without passing it, and if the counter is lost, the clock is above every token so far. If it was ahead, the
-- ledger in the last key says by how much.
local block
local function tokens()
  if not block then
    local now = micros()
    local last = tonumber(redis.call('SET', KEYS[1], clockText or now, 'GET'))
    if not last then
      local catchUp = string.match(redis.call('HMGET', KEYS[#KEYS], 'catchUp')[1] or '', ' (%d+)')
      block = {tokenBound(now, catchUp or 0), 1}
      if block[1] > now then redis.call('SET', KEYS[1], block[1]) end
    elseif last < now then
      local first = last < now - 63 and now - 63 or last + 1
      block = {first, now - first + 1}
    else
      redis.call('SET', KEYS[1], last + 1)
      block = {last + 1, 1}
    end
  end
  return block
end

