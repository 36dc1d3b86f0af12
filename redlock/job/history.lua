-- Reads a job's history and its latest ticks, and changes nothing. The lock is read in
-- the same step, as only it tells a run that is under way from one whose holder died.
--
-- KEYS   the lock, the history, the record of ticks
-- ARGV   how many to read of each
-- Reply  {1, the lock's value or '', then each entry or tick and its score}
local common = require('common')

local reply = {1, common.read(KEYS[1]) or ''}

for k = 2, 3 do
  local members = redis.call('ZREVRANGE', KEYS[k], 0, tonumber(ARGV[1]) - 1, 'WITHSCORES')
  for i = 1, #members, 2 do
    reply[#reply + 1] = members[i]
    reply[#reply + 1] = tonumber(members[i + 1])
  end
end
return reply
