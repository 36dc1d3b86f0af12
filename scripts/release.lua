-- Frees each of several locks that still has its holder's value, or passes it to
-- its line. Without a line that takes three commands, however many the locks.
--
-- KEYS   the locks, then their lines
-- ARGV   their values
-- Reply  1 if it freed them all, or else a list of 1 or 0 for each

-- The commonest case, one lock with no line, ends here, as loading a module takes longer.
if #ARGV == 1 and redis.pcall('GET', KEYS[1]) == ARGV[1] and redis.call('EXISTS', KEYS[2]) == 0 then
  return redis.call('DEL', KEYS[1])
end

local line = require('line')

local n = #ARGV
local current = redis.call('MGET', unpack(KEYS, 1, n))
local ours, count = {}, 0
for i = 1, n do
  if current[i] == ARGV[i] then
    count = count + 1
    ours[count] = KEYS[i]
  end
end
-- First, as a node that is out of memory refuses a script that begins by adding.
if count > 0 then
  redis.call('DEL', unpack(ours))
end
local any_line = redis.call('EXISTS', unpack(KEYS, n + 1, 2 * n)) > 0
if count == n and not any_line then
  return 1
end

local votes = {}
for i = 1, n do
  votes[i] = current[i] == ARGV[i] and 1 or 0
  if votes[i] == 1 and any_line and (n == 1 or redis.call('EXISTS', KEYS[n + i]) == 1) then
    line.pass_on({key = KEYS[i], line = KEYS[n + i]}, false, nil, 0)
  end
end
return count == n and 1 or votes
