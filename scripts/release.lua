-- Frees each of several locks that still has its holder's value, or passes it to
-- its line. Without a line that takes three commands, however many the locks.
--
-- KEYS   the locks, then their lines
-- ARGV   their values
-- Reply  1 if it freed them all, or else a list of 1 or 0 for each
local n = #ARGV
local current = redis.call('MGET', unpack(KEYS, 1, n))
local any_line = redis.call('EXISTS', unpack(KEYS, n + 1, 2 * n)) > 0
local votes, unwanted = {}, {}
for i = 1, n do
  if current[i] ~= ARGV[i] then
    votes[i] = 0
  elseif any_line and redis.call('EXISTS', KEYS[n + i]) == 1 then
    votes[i] = 1
    pass_on(KEYS[i], KEYS[n + i], current[i], nil, 0)
  else
    votes[i] = 1
    unwanted[#unwanted + 1] = KEYS[i]
  end
end
if #unwanted > 0 then
  redis.call('DEL', unpack(unwanted))
end
return #unwanted == n and 1 or votes
