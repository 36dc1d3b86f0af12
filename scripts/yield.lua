-- Gives up whatever callers have of their locks, be it a hold or a turn. A waiter leaves
-- the line or, after a round that won too few nodes, goes back to its place.
--
-- KEYS   the locks, then their lines, then their holders
-- ARGV   their values. A call for one lock may add: a place or '', a ticket or 0 to leave,
--        and the microseconds for which the lock is to rest before anyone takes it
-- Reply  1 if each was held, or else a list of 1 or 0 for each; for one lock, just 0
local function yield(value, place, ticket, rest)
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
end

local votes, all = {}, true
for i = 1, n do -- n, the number of locks, is from yield_last.lua
  key, line, holders = KEYS[i], KEYS[n + i], KEYS[2 * n + i] -- what the shared parts work on
  votes[i] = yield(ARGV[i], ARGV[n + 1] or '', tonumber(ARGV[n + 2] or 0), tonumber(ARGV[n + 3] or 0))
  all = all and votes[i] == 1
end
return (all or n == 1) and votes[1] or votes
