-- Accepts a number as a fencing token, if the lock is still ours and the number is
-- above this node's floor: the higher of its mark, which is the last number that it
-- accepted, and its clock less some slack.
--
-- KEYS   the lock, its line, its holders, its mark
-- ARGV   value, number
-- Reply  1; 0 if the lock is not ours; or {0, a number that would do now}
local common = require('common')
local hold = require('hold')

local lock = {key = KEYS[1], line = KEYS[2], holders = KEYS[3]}
local mark_key, value, number = KEYS[4], ARGV[1], tonumber(ARGV[2])

local SLACK = 100000 -- microseconds that a number may take to get here
local MARK_LIFE = 60000 -- ms by which the clock must have passed a mark for it to expire

if not hold.holds(lock, common.read(lock.key), value) then
  return 0
end
local mark = tonumber(redis.call('GET', mark_key) or 0)
if number <= math.max(mark, common.now_us() - SLACK) then
  return {0, math.max(mark + 1, common.now_us())}
end
redis.call('SET', mark_key, common.int(number), 'PX', common.int((number - common.now_us()) / 1000 + MARK_LIFE))
return 1
