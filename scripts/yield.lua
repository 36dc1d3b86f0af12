-- Gives up whatever a caller has of a lock, be it a hold or a turn. A waiter leaves
-- the line or, after a round that won too few nodes, goes back to its place.
--
-- ARGV  value, place or '', ticket or 0 to leave, microseconds for which the lock
--       is to rest before anyone takes it
local value, place, ticket, rest = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])

local current = read(key)
local held = holds(current, value)
-- Removals come first, as a node that is out of memory refuses a script that begins by adding.
if held and remove(current, value) then
  current = false
end
if place ~= '' then
  leave(line, place)
end
if ticket > 0 then
  stand(line, place, ticket)
end
if is_free(current) then
  pass_on(key, line, current, place, held and rest > 0 and now_us() + rest)
else
  -- A release makes room for one. A waiter that leaves may have held up many.
  invite(strip(GROUP, current), held and 1 or PARTY, place)
end
return held and 1 or 0
