-- Releases one hold by force. Its tombstone is laid even where the hold is not, so
-- that the watchdog cannot heal it onto any node that has seen this call.
--
-- KEYS  also its tombstones, and the mark that keeps the value from being resumed
-- ARGV  value, ms for which the tombstone is to last
local tombstones, value, life = KEYS[4], ARGV[1], tonumber(ARGV[2])

local current = read(key)
if holds(current, value) then
  if remove(current, value) then
    pass_on(key, line, false)
  else
    invite(strip(GROUP, current), 1)
  end
end
redis.call('ZREMRANGEBYSCORE', tombstones, 0, int(now_ms()))
redis.call('ZADD', tombstones, 'GT', int(now_ms() + life), value)
redis.call('PEXPIRE', tombstones, int(math.max(life, redis.call('PTTL', tombstones))))
redis.call('SET', KEYS[5], 1, 'PX', int(math.max(life, redis.call('PTTL', KEYS[5]))))
return 1
