-- Releases one hold by force. Its holder may go on working until it hears of that, so a
-- stand-in takes the hold's place for as long as that can take. The tombstone is laid even
-- where the hold is not, so that the watchdog cannot heal it onto any node that has seen this call.
--
-- KEYS  also its tombstones, and the mark that keeps the value from being resumed
-- ARGV  value, ms for which the tombstone is to last, the stand-in or '', the most ms that it is to last or 0
local tombstones, value, life, stand_in, longest = KEYS[4], ARGV[1], tonumber(ARGV[2]), ARGV[3], tonumber(ARGV[4])

local current = read(key)
if holds(current, value) then
  local group = strip(GROUP, current) or ''
  local left = group == '' and redis.call('PTTL', key) or redis.call('ZSCORE', holders, value) + lag() - now_ms()
  if longest > 0 and (left < 0 or left > longest) then
    left = longest
  end
  -- First, as a node that is out of memory refuses a script that begins by adding.
  if remove(current, value) then
    current = false
  end
  if stand_in ~= '' and left > 0 then
    store(current, stand_in, group, int(left))
  elseif current then
    invite(group, 1)
  else
    pass_on(key, line, false)
  end
end

redis.call('ZREMRANGEBYSCORE', tombstones, 0, int(now_ms()))
redis.call('ZADD', tombstones, 'GT', int(now_ms() + life), value)
redis.call('PEXPIRE', tombstones, int(math.max(life, redis.call('PTTL', tombstones))))
redis.call('SET', KEYS[5], 1, 'PX', int(math.max(life, redis.call('PTTL', KEYS[5]))))
return 1
