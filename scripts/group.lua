-- The line of a lock that several can hold. Like line.lua, it decides only who is next.

local PARTY = 64 -- the most places that are looked at, or woken, together

local function group_of(place)
  return string.match(place, '^[^:]*:[^:]*:(.*)')
end

-- The number of holders that a group can have.
local function size_of(group)
  local permits = string.match(group, '^permits%-(%d+)$')
  return permits and tonumber(permits) or math.huge
end

-- Wakes up to n places at the front of the line, while they wait to join the group and it
-- has room for them.
local function invite(group, n, caller)
  if not group then
    return
  end
  if n > 1 then
    n = math.min(n, size_of(group) - redis.call('ZCOUNT', holders, int(now_ms()), '+inf'))
  end
  if n < 1 then
    return
  end
  for _, place in ipairs(redis.call('ZRANGEBYSCORE', line, 0, '+inf', 'LIMIT', 0, n)) do
    if group_of(place) ~= group then
      return
    end
    if place ~= caller then
      wake(line, place)
    end
  end
end

