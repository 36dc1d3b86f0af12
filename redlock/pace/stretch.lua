-- Gives a client a stretch of a rate limit's slots, or takes back one that it will not
-- use. Slots are an interval apart. The mark is where the last stretch ended, and none
-- may begin before it, so this node gives each slot to one client.
--
-- KEYS   the limit's record: '<mark> <start> <id>' of the last stretch
-- ARGV   id; and unless it is taken back: start or 0 for the earliest, slots, interval
--        in ns, span, reach, share, backlog. Times are in microseconds
-- Reply  {1 or 0, the last stretch's id, the clock, the mark, its start less the clock}
local common = require('common')

local record, id = KEYS[1], ARGV[1]
local mark, last_start, last_id = string.match(redis.call('GET', record) or '0 0 -', '^(%d+) (%d+) (%S+)')
mark, last_start = tonumber(mark), tonumber(last_start)

if not ARGV[2] then
  if last_id == id then
    redis.call('SET', record, common.int(last_start) .. ' ' .. common.int(last_start) .. ' -', 'KEEPTTL')
  end
  return 1
end

local start, slots, interval = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local span, reach, share = tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local now = common.now_us()
if last_id == id then -- a repeat
  return {1, id, now, mark, last_start - now}
end

-- Slots from before the burst's span have lapsed, or an idle limit would save up without end.
local earliest = math.max(mark, now - span)
if start == 0 then
  start = math.max(earliest, now - tonumber(ARGV[8]))
end
-- The reach bounds what a restart can forget. The share leaves other clients their turns.
local latest = math.min(now + reach, math.max(start, now) + share)
if start < earliest or start > latest then
  return {0, last_id, now, mark}
end
slots = math.min(slots, math.floor((latest - start) * 1000 / interval) + 1)
mark = start + math.ceil(slots * interval / 1000)
-- It must last for as long as a slot before the mark has not lapsed.
redis.call('SET', record, common.int(mark) .. ' ' .. common.int(start) .. ' ' .. id, 'PX', common.int((mark + span - now) / 1000 + 2))
return {1, id, now, mark, start - now}
