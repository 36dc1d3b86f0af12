-- Looks up or records a job's tick. The record is a sorted set of the latest ticks
-- that succeeded.
--
-- KEYS   the record
-- ARGV   the tick in Unix ms, 1 to record it
-- Reply  to a look-up, 1 if the tick is still to be run
local record, tick = KEYS[1], ARGV[1]

local KEPT = 1000 -- ticks
local LIFE = 8 * 24 * 3600 * 1000 -- ms after the last success; a week can have 169 hours

if ARGV[2] == '1' then
  redis.call('ZADD', record, tick, tick)
  redis.call('ZREMRANGEBYRANK', record, 0, -KEPT - 1)
  redis.call('PEXPIRE', record, LIFE)
  return 1
end
-- A tick from before a full record may have been dropped from it, and must not repeat.
if redis.call('ZSCORE', record, tick) or redis.call('ZCOUNT', record, tick, '+inf') >= KEPT then
  return 0
end
return 1
