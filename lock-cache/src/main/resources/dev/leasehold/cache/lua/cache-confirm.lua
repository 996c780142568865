-- The short check that follows each read: is this still the server that the generation was made for?
-- KEYS     the generation, as in cache-generation.lua
-- ARGV     for each request, the term that the client knows
-- Returns  for all: the generation, or 0 if the client has to run cache-generation.lua
local term, info = serverTerm()
local stored = redis.pcall('HMGET', KEYS[1], 'term', 'generation', 'promotions')
if stored[1] ~= term or string.find(info, 'role:slave', 1, true) then return 0 end
if hasHadReplica(info) and countPromotions() ~= (tonumber(stored[3]) or 0) then return 0 end
for i = 1, #ARGV do
  if ARGV[i] ~= term then return 0 end
end
return tonumber(stored[2])
