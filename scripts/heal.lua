-- Puts a lock that a majority has just confirmed back on a node that lacks it. The
-- holder goes before the line, but never overwrites another's value.
--
-- KEYS  the lock
-- ARGV  value, TTL in ms
local key, value, ttl = KEYS[1], ARGV[1], ARGV[2]

local current = read(key)
if is_free(current) then
  redis.call('SET', key, value, 'PX', ttl)
  return 1
end
return current == value and 1 or 0
