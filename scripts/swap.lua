-- Replaces a hold that was handed over with a fresh one. The old value is gone for
-- good, so it is resumed only once, and no late request of its holder counts.
--
-- ARGV  value, group or '', TTL in ms, the old value
local value, group, ttl, old = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

local current = read(key)
if not holds(current, old) and not holds(current, value) then
  return 0
end
-- The kinds must match, or a reader could come back as a writer.
if (strip(GROUP, current) or '') ~= group then
  return 0
end
store(current, value, group, ttl)
if group ~= '' then
  remove(current, old)
end
return 1
