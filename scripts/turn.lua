-- What acquire.lua asks of the line. These functions can only make a caller wait.

-- A newcomer goes behind the last place, whatever it proposed. Returns nil if the
-- line has limit places already.
local function issue_ticket(place, proposal, limit)
  local kept = redis.call('ZSCORE', line, place)
  if kept then
    return tonumber(kept)
  end
  if limit > 0 and redis.call('ZCOUNT', line, 0, '+inf') >= limit then
    prune(line)
    if redis.call('ZCOUNT', line, 0, '+inf') >= limit then
      return nil
    end
  end
  local last = redis.call('ZREVRANGE', line, 0, 0, 'WITHSCORES')[2]
  return math.max(proposal, tonumber(last or 0) + 1)
end

-- A caller may join a group ahead of its turn only if all before it wait for the same group,
-- and there is room for them too. Otherwise a stream of readers would starve a writer.
-- Returns the place that it has to wait for, if any.
local function blocked_by(group, has_holders, place, ticket)
  if redis.call('EXISTS', line) == 0 then
    return nil
  end
  prune(line)
  local behind = (place ~= '' or ticket > 0) and '(' .. int(ticket) or '+inf'
  local before = redis.call('ZRANGEBYSCORE', line, 0, behind, 'LIMIT', 0, PARTY)
  for _, other in ipairs(before) do
    if group_of(other) ~= group then
      return other
    end
  end
  local holding = has_holders and redis.call('ZCOUNT', holders, int(now_ms()), '+inf') or 0
  if #before == PARTY or holding + #before >= size_of(group) then
    return before[1]
  end
end

-- Returns the sum that stands for the holders of permits, and then up to n free slots from
-- the value's own on. Nodes that have the same holders make the same offer.
local function offer_slots(group, value, n)
  local map, sum = slot_map()
  local size, from, free = math.min(size_of(group), 65536), slot_of(value), {}
  map = map .. string.rep('.', size - #map)
  map = string.sub(map, from + 1, size) .. string.sub(map, 1, from)
  local at = string.find(map, '.', 1, true)
  while at and #free < n do
    free[#free + 1] = (from + at - 1) % size
    at = string.find(map, '.', at + 1, true)
  end
  return 'rl1-slots:' .. int(sum) .. '/' .. table.concat(free, ' ')
end

