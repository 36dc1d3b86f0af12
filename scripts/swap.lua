-- Replaces a hold that was handed over with a fresh one, unless its value is spent. It
-- accepts its own value, so it can be asked again after a lost reply.
--
-- KEYS  the lock, the old value's mark, and for a group its holders
-- ARGV  value, group or '', TTL in ms, the old value
local value, group, ttl, old = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

local current = read(key)
-- The kinds must match, or a reader could come back as a writer.
if (strip(GROUP, current) or '') ~= group then
  return 0
end
if not holds(current, value) then
  if not unspent or not holds(current, old) then
    return 0
  end
  if remove(current, old) then
    current = false
  end
end
store(current, value, group, ttl)
return 1
