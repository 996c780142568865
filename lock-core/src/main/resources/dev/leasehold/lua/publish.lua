-- Shared function: sends a hint on a channel in this script's slot. The user may be denied channels.
-- A channel that starts with a slot's tag is sharded, so that it stays off the Cluster's bus. Redis 6.2 lacks that.

local function publish(channel, message)
  if not string.find(channel, '^{%d+}') or type(redis.pcall('SPUBLISH', channel, message)) ~= 'number' then
    redis.pcall('PUBLISH', channel, message)
  end
end

