-- Describes a lock, and changes nothing.
--
-- KEYS   the lock, its line, its holders, the record of its minimum hold, the counts of its callers
-- Reply  {1, live places in the line, the key's value if it names a group, the number of holds,
--        each hold's value and the microseconds that it has left, or less than 0 if it never expires,
--        and then the first places in order, each with its callers}.
--        The value of a minimum hold is a turn's prefix, 'after:', and its holder's value if that is known
local common = require('common')
local hold = require('hold')
local line = require('line')

local lock = {key = KEYS[1], line = KEYS[2], holders = KEYS[3]}
local current = common.read(lock.key)
local MOST_PLACES = 1000

local waiting = redis.call('ZCOUNT', lock.line, '-inf', '(' .. common.int(-common.now_ms()))
local reply = {1, waiting, common.strip(hold.GROUP, current) and current or '', 0}

local function add(value, number)
  reply[#reply + 1] = value
  reply[#reply + 1] = number
end

if common.strip(hold.GROUP, current) then
  local now = common.now_ms() - hold.lag(lock) -- by the clock of the scores
  local members = redis.call('ZRANGEBYSCORE', lock.holders, common.int(now), '+inf', 'WITHSCORES')
  for i = 1, #members, 2 do
    add(members[i], (members[i + 1] - now) * 1000)
  end
elseif common.strip(line.TURN, current) then
  local left = line.min_hold_left((line.read_turn(current)))
  local version, holder = string.match(left > 0 and redis.call('GET', KEYS[4]) or '0 ', '^(%d+) (.*)')
  add(left > 0 and line.TURN .. 'after:' .. (version % 2 == 1 and holder or '') or line.TURN, left)
elseif current then
  add(current, redis.call('PTTL', lock.key) * 1000)
end
reply[4] = (#reply - 4) / 2
if waiting > 0 then
  for _, place in ipairs(redis.call('ZRANGEBYSCORE', lock.line, 0, '+inf', 'LIMIT', 0, MOST_PLACES)) do
    if tonumber(redis.call('ZSCORE', lock.line, '~' .. place) or 0) < -common.now_ms() then
      add(place, tonumber(redis.call('ZSCORE', KEYS[5], place) or 1))
    end
  end
end
return reply
