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

-- Returns {first token, how many} from the counter in KEYS[1]. Tokens need only grow for each name, so one block
-- serves every name in a call. The block is the last 64 microseconds, less what is taken. So the counter follows the
-- clock without passing it, and if the counter is lost, the clock is above every token so far.
local block
local function tokens()
  if not block then
    local now = micros()
    local last = tonumber(redis.call('SET', KEYS[1], clockText or now, 'GET'))
    if not last then
      block = {now, 1}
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

