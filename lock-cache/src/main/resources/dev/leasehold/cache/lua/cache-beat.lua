-- Sends n heartbeats back to the client, each followed by the server's term and its count of promotions. The key only
-- routes the script.
-- KEYS     the client's heartbeat channel
-- ARGV     that channel; n messages
-- Returns  for all: 1
local term, info = serverTerm()
if hasHadReplica(info) then term = term .. ' ' .. countPromotions() end
for i = 2, #ARGV do publish(ARGV[1], ARGV[i] .. term) end
return 1
