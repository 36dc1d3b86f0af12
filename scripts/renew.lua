-- Gives each of several holds at least its full TTL again, if it is still there. It
-- never creates one and never shortens one.
--
-- KEYS   the locks, then their tombstones, then their holders if any is in a group
-- ARGV   their values, then their TTLs in ms
-- Reply  1 if it renewed them all, or else a list with one of these for each: 1, 0,
--        or 3 if the hold was released by force
local common = require('common')
local hold = require('hold')

local function renew(lock, value, ttl, tombstones)
  local current = common.read(lock.key)
  if current == value then
    -- It always writes, as only then do replicas have anything to acknowledge.
    local left = redis.call('PTTL', lock.key)
    redis.call('PEXPIRE', lock.key, left < tonumber(ttl) and ttl or common.int(left))
  elseif lock.holders and hold.holds(lock, current, value) then
    hold.keep_in_group(lock, value, ttl)
  else
    return redis.call('ZSCORE', tombstones, value) and 3 or 0
  end
  return 1
end

local n, votes, all = #ARGV / 2, {}, true
for i = 1, n do
  votes[i] = renew({key = KEYS[i], holders = KEYS[2 * n + i]}, ARGV[i], ARGV[n + i], KEYS[n + i])
  all = all and votes[i] == 1
end
return all and 1 or votes
