-- The start of swap.lua. It marks the old value as spent, even on a node that lacks it, so
-- that it is resumed only once: a late request could put the value back. The mark outlasts
-- such a key if that request is less than a minute late, on a node that had the value.
--
-- The commonest case ends here, as defining the shared parts takes longer than it does.
local mark_life = math.max(tonumber(ARGV[3]), redis.call('PTTL', KEYS[1])) + 60000
local unspent = redis.call('SET', KEYS[2], 1, 'NX', 'PX', mark_life)
if unspent and ARGV[2] == '' and redis.pcall('GET', KEYS[1]) == ARGV[4] then
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[3])
  return 1
end

