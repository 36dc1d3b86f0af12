-- Gives up whatever a waiter has of a lock, be it a hold or a turn. The waiter
-- leaves the line or, after a round that won too few nodes, goes back to its place.
--
-- KEYS  the lock, its line
-- ARGV  value, place, ticket or 0 to leave
local key, line = KEYS[1], KEYS[2]
local value, place, ticket = ARGV[1], ARGV[2], tonumber(ARGV[3])

local current = read(key)
local held = current == value
if held then
  -- First, as a node that is out of memory refuses a script that begins by adding.
  redis.call('DEL', key)
end
if ticket > 0 then
  stand(line, place, ticket)
else
  leave(line, place)
end
if held or is_free(current) then
  pass_on(key, line, current, place)
end
return held and 1 or 0
