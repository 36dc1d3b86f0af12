-- Replaces a hold that was handed over with a fresh one, unless its value is spent. It
-- accepts its own value, so it can be asked again after a lost reply.
--
-- KEYS  the lock, the old value's mark, and for a group its holders
-- ARGV  value, group or '', TTL in ms, the old value

-- The old value is marked as spent even on a node that lacks it, so that it is resumed only
-- once: a late request could put the value back. The mark outlasts such a key if that request
-- is less than a minute late, on a node that had the value.
--
-- The commonest case ends here, as loading the modules takes longer than it does.
local mark_life = math.max(tonumber(ARGV[3]), redis.call('PTTL', KEYS[1])) + 60000
local unspent = redis.call('SET', KEYS[2], 1, 'NX', 'PX', mark_life)
if unspent and ARGV[2] == '' and redis.pcall('GET', KEYS[1]) == ARGV[4] then
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[3])
  return 1
end

local common = require('common')
local hold = require('hold')
local store = require('store')

local lock = {key = KEYS[1], holders = KEYS[3]}
local value, group, ttl, old = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

local current = common.read(lock.key)
-- The kinds must match, or a reader could come back as a writer.
if (common.strip(hold.GROUP, current) or '') ~= group then
  return 0
end
if not hold.holds(lock, current, value) then
  if not unspent or not hold.holds(lock, current, old) then
    return 0
  end
  if store.remove(lock, current, old) then
    current = false
  end
end
store.put(lock, current, value, group, ttl)
return 1
