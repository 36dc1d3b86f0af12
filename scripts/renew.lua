-- Gives a lock at least its full TTL again, if it is still ours. It never
-- creates a key and never shortens one.
--
-- KEYS  the lock
-- ARGV  value, TTL in ms
local key, value, ttl = KEYS[1], ARGV[1], ARGV[2]

if redis.pcall('GET', key) ~= value then
  return 0
end
if redis.call('PTTL', key) < tonumber(ttl) then
  redis.call('PEXPIRE', key, ttl)
end
return 1
