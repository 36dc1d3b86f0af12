-- Reads what a follower needs to know, in two commands, and changes nothing.
--
-- KEYS   the lock, its leader's record, its fencing mark
-- Reply  {1, the record, the mark, 0, 0, the key's value, the microseconds that it has left}
local found = redis.call('MGET', KEYS[1], KEYS[2], KEYS[3])
local record, mark = found[2] or '', tonumber(found[3] or 0) or 0
if not found[1] then
  return {1, record, mark}
end
return {1, record, mark, 0, 0, found[1], redis.call('PTTL', KEYS[1]) * 1000}
