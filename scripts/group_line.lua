-- The line of a lock that several can hold. Like line.lua, it decides only who is next.
local common = require('common')
local permit = require('permit')
local line = require('line')

local BATCH = 64 -- the most places that are looked at, or woken, together

local function group_of(place)
  return string.match(place, '^[^:]*:[^:]*:(.*)')
end

-- Wakes up to n places at the front of the line, while they wait to join the group and it
-- has room for them.
local function invite(lock, group, n, caller)
  if not group then
    return
  end
  if n > 1 then
    n = math.min(n, permit.size_of(group) - redis.call('ZCOUNT', lock.holders, common.int(common.now_ms()), '+inf'))
  end
  if n < 1 then
    return
  end
  for _, place in ipairs(redis.call('ZRANGEBYSCORE', lock.line, 0, '+inf', 'LIMIT', 0, n)) do
    if group_of(place) ~= group then
      return
    end
    if place ~= caller then
      line.wake(lock, place)
    end
  end
end

-- A caller may join a group ahead of its turn only if all before it wait for the same group,
-- and there is room for them too. Otherwise a stream of readers would starve a writer.
-- Returns the place that it has to wait for, if any.
local function blocked_by(lock, group, has_holders, place, ticket)
  if redis.call('EXISTS', lock.line) == 0 then
    return nil
  end
  line.prune(lock)
  local behind = (place ~= '' or ticket > 0) and '(' .. common.int(ticket) or '+inf'
  local before = redis.call('ZRANGEBYSCORE', lock.line, 0, behind, 'LIMIT', 0, BATCH)
  for _, other in ipairs(before) do
    if group_of(other) ~= group then
      return other
    end
  end
  local holding = has_holders and redis.call('ZCOUNT', lock.holders, common.int(common.now_ms()), '+inf') or 0
  if #before == BATCH or holding + #before >= permit.size_of(group) then
    return before[1]
  end
end

return {BATCH = BATCH, invite = invite, blocked_by = blocked_by}
