-- Counts the permits in use of n semaphores.
-- KEYS     n sets of holders
-- Returns  for each: the count
local results = {}
for i = 1, #KEYS do
  results[i] = survey(KEYS[i])
end
return results
