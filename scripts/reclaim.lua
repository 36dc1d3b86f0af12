-- Renews a lock that is still valid on a server that may lack it, and puts it there if it does.
-- It takes nothing from a holder, and never undoes a forced release.
--
-- A promoted server can have an earlier holder's value, if it missed that one's release. The
-- caller can tell such a remnant only once it has seen it, as a call may be delayed until a later
-- holder is there. So the first call names what is in the way, and a second replaces exactly that.
--
-- KEYS   the lock, its line, its holders, its tombstones and its fencing mark
-- ARGV   value, group or '', TTL in ms, the holder's token or 0, the remnant to replace or '',
--        the time in microseconds until which it may be replaced, a place to leave or ''
-- Reply  1 if the hold was there; {1, 1} if it was put back; 3 if it was released by force;
--        {0, what is in the way} if that is this library's; or 0
local common = require('common')
local hold = require('hold')
local permit = require('permit')
local line = require('line')
local store = require('store')

local lock = {key = KEYS[1], line = KEYS[2], holders = KEYS[3]}
local value, group, ttl, token = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
if redis.call('ZSCORE', KEYS[4], value) then
  return 3
end

local current = common.read(lock.key)
if hold.holds(lock, current, value) then
  -- It always writes, as only then do replicas have anything to acknowledge.
  store.put(lock, current, value, group, group == '' and common.int(math.max(redis.call('PTTL', lock.key), tonumber(ttl))) or ttl)
  return 1
end
-- A higher mark was left by a holder who has come and gone.
if token > 0 and tonumber(redis.call('GET', KEYS[5]) or 0) > token then
  return 0
end
if not store.has_room(lock, current, value, group) then
  if not common.strip('rl1', current) then
    return 0
  end
  local in_the_way = current
  if current == hold.GROUP .. group then
    for _, other in ipairs(redis.call('ZRANGEBYSCORE', lock.holders, 1, '+inf')) do
      in_the_way = permit.slot_of(other) == permit.slot_of(value) and other or in_the_way
    end
  elseif common.strip(hold.GROUP, current) then
    in_the_way = redis.sha1hex(table.concat(redis.call('ZRANGEBYSCORE', lock.holders, 1, '+inf')))
  end
  if in_the_way ~= ARGV[5] or common.now_us() >= tonumber(ARGV[6]) then
    return {0, in_the_way}
  end
  if current == hold.GROUP .. group and store.remove(lock, current, in_the_way) then
    current = false
  end
end
store.put(lock, current, value, group, ttl)
line.leave(lock, ARGV[7])
return {1, 1}
