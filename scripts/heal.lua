-- Puts a lock that a majority has just confirmed back on a node that lacks it. It
-- takes nothing from others, and never undoes a forced release.
--
-- KEYS   the lock, its line, its holders, its tombstones
-- ARGV   value, group or '', TTL in ms, place or ''
-- Reply  1, 0, or 3 if the hold was released by force
local common = require('common')
local hold = require('hold')
local line = require('line')
local store = require('store')

local lock = {key = KEYS[1], line = KEYS[2], holders = KEYS[3]}
local value, group, ttl, place = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

if redis.call('ZSCORE', KEYS[4], value) then
  return 3
end
local current = common.read(lock.key)
if hold.holds(lock, current, value) then
  return 1
end
if not store.has_room(lock, current, value, group) then
  return 0
end
store.put(lock, current, value, group, ttl)
line.leave(lock, place)
return 1
