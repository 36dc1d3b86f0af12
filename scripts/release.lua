-- Frees each of several locks that still has its holder's value.
--
-- KEYS  the locks
-- ARGV  their values
local current = redis.call('MGET', unpack(KEYS))
local votes, ours = {}, {}
for i, value in ipairs(ARGV) do
  votes[i] = 0
  if current[i] == value then
    votes[i] = 1
    ours[#ours + 1] = KEYS[i]
  end
end
if #ours > 0 then
  redis.call('DEL', unpack(ours))
end
return votes
