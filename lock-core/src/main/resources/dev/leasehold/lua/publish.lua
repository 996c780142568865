-- Shared function: sends a hint on a channel in this script's slot. The user may be denied channels.

local function publish(channel, message)
  redis.pcall('PUBLISH', channel, message)
end

