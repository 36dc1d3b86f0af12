-- Puts a lock that a majority has just confirmed back on a node that lacks it. It
-- takes nothing from others, and never undoes a forced release.
--
-- KEYS   also its tombstones
-- ARGV   value, group or '', TTL in ms, place or ''
-- Reply  1, 0, or 3 if the hold was released by force
local value, group, ttl, place = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

if redis.call('ZSCORE', KEYS[4], value) then
  return 3
end
local current = read(key)
if holds(current, value) then
  return 1
end
if not has_room(current, value, group) then
  return 0
end
store(current, value, group, ttl)
leave(line, place)
return 1
