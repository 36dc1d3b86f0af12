-- Releases one hold by force. Its holder may go on working until it hears of that, so a
-- stand-in takes the hold's place for as long as that can take. The tombstone is laid even
-- where the hold is not, so that the watchdog cannot heal it onto any node that has seen this call.
--
-- KEYS  the lock, its line, its holders, its tombstones, and the mark that keeps the value from being resumed
-- ARGV  value, ms for which the tombstone is to last, the stand-in or '', the most ms that it is to last or 0,
--       the channel of those who watch the lock, the message for them
local common = require('common')
local hold = require('hold')
local line = require('line')
local store = require('store')
local group_line = require('group_line')

local lock = {key = KEYS[1], line = KEYS[2], holders = KEYS[3]}
local tombstones, value, life, stand_in, longest = KEYS[4], ARGV[1], tonumber(ARGV[2]), ARGV[3], tonumber(ARGV[4])

local current = common.read(lock.key)
if hold.holds(lock, current, value) then
  local group = common.strip(hold.GROUP, current) or ''
  local left = group == '' and redis.call('PTTL', lock.key) or redis.call('ZSCORE', lock.holders, value) + hold.lag(lock) - common.now_ms()
  if longest > 0 and (left < 0 or left > longest) then
    left = longest
  end
  -- First, as a node that is out of memory refuses a script that begins by adding.
  if store.remove(lock, current, value) then
    current = false
  end
  if stand_in ~= '' and left > 0 then
    store.put(lock, current, stand_in, group, common.int(left))
  elseif current then
    group_line.invite(lock, group, 1)
  else
    line.pass_on(lock, false)
  end
end

redis.call('ZREMRANGEBYSCORE', tombstones, 0, common.int(common.now_ms()))
redis.call('ZADD', tombstones, 'GT', common.int(common.now_ms() + life), value)
redis.call('PEXPIRE', tombstones, common.int(math.max(life, redis.call('PTTL', tombstones))))
redis.call('SET', KEYS[5], 1, 'PX', common.int(math.max(life, redis.call('PTTL', KEYS[5]))))
redis.pcall('PUBLISH', ARGV[5], ARGV[6]) -- allowed to fail: an ACL may deny channels, and watchers also poll
return 1
