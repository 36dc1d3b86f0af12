-- Puts a lock that a majority has just confirmed back on a node that lacks it. The
-- holder goes before the line, but never takes another's hold or rest, and never
-- undoes a forced release.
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
if is_free(current) then
  -- This call may be late, and the rest that of a later holder.
  if rest_left((read_turn(current))) > 0 then
    return 0
  end
elseif current ~= GROUP .. group or slot_is_taken(value) then
  return 0
end
store(current, value, group, ttl)
leave(line, place)
return 1
