-- Takes a lock, as SET NX PX does, but accepts its own value, so that it can be
-- asked again after a lost reply. A refusal says who is in the way.
--
-- KEYS  the lock
-- ARGV  value, TTL in ms
local key, value, ttl = KEYS[1], ARGV[1], ARGV[2]

-- GET fails on a key of another type, which is in the way like any other.
local current = redis.pcall('GET', key)
if current and current ~= value then
  return {0, type(current) == 'string' and current or '?'}
end
-- Written again even if it is ours: a yes promises the full TTL from now.
redis.call('SET', key, value, 'PX', ttl)
return 1
