-- Gives a hold at least its full TTL again, if it is still there. It never creates
-- one and never shortens one.
--
-- KEYS   also its tombstones
-- ARGV   value, TTL in ms
-- Reply  1, 0, or 3 if the hold was released by force
local value, ttl = ARGV[1], ARGV[2]

local current = read(key)
if not holds(current, value) then
  return redis.call('ZSCORE', KEYS[4], value) and 3 or 0
end
if current ~= value then
  keep_in_group(value, ttl)
elseif redis.call('PTTL', key) < tonumber(ttl) then
  redis.call('PEXPIRE', key, ttl)
end
return 1
