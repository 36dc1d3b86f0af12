-- Stands in for other scripts while a Cluster moves a lock's slot. A call is refused then
-- unless all of its keys are on one side, so this one has only those that make up the hold.
-- It knows nothing of the line or of tombstones.
--
-- KEYS   the lock, and its holders if the hold is in a group
-- ARGV   'acquire', 'renew' or 'release'; value; TTL in ms
-- Reply  1, 0, or to an acquire {0, what is in the way}
local common = require('common')
local hold = require('hold')

local lock = {key = KEYS[1], holders = KEYS[2]}
local action, value, ttl = ARGV[1], ARGV[2], tonumber(ARGV[3])

local current = common.read(lock.key)
if action == 'acquire' then
  if current and current ~= value then
    return {0, current}
  end
  redis.call('SET', lock.key, value, 'PX', ttl)
elseif current == value then
  if action == 'release' then
    redis.call('DEL', lock.key)
  else
    redis.call('PEXPIRE', lock.key, common.int(math.max(ttl, redis.call('PTTL', lock.key))))
  end
elseif lock.holders and hold.holds(lock, current, value) then
  hold.keep_in_group(lock, value, ttl)
elseif action == 'release' and common.strip(hold.GROUP, current) then
  return redis.error_reply('TRYAGAIN the slot is moving') -- it may be one of the holders
else
  return 0
end
return 1
