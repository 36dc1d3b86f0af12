-- Replaces a hold that was handed over with a fresh one. The old value is buried, even
-- where it is not found, so it is resumed only once.
--
-- KEYS  also its tombstones
-- ARGV  value, group or '', TTL in ms, the old value
local tombstones, value, group, ttl, old = KEYS[4], ARGV[1], ARGV[2], ARGV[3], ARGV[4]

local LATE = 60000 -- ms by which a request that stores the old value may be late

local current = read(key)
-- The kinds must match, or a reader could come back as a writer.
if holds(current, old) and (strip(GROUP, current) or '') ~= group then
  return 0
end
local is_new = holds(current, old) and not redis.call('ZSCORE', tombstones, old)
local is_repeat = not is_new and holds(current, value)
bury(tombstones, old, math.max(ttl + 0, redis.call('PTTL', key)) + LATE)
if not is_new and not is_repeat then
  return 0
end
if is_new and group ~= '' and remove(current, old) then
  current = false
end
store(current, value, group, ttl)
return 1
