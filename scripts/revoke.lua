-- Releases one hold by force. Its tombstone is laid even where the hold is not, so
-- that the watchdog cannot heal it onto any node that has seen this call.
--
-- KEYS  also its tombstones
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
bury(tombstones, value, life)
return 1
