-- A permit is a numbered slot, held on a majority. Were it a count on each node, more
-- clients than permits could each win a different majority.
--
-- To save a scan of all holders, a large group keeps a map of its slots: a character for
-- each, 'x' if it is taken, after a sum of the holders' IDs. The map is only a cache, and
-- is a member of the holders' own set, with the score 0. That is what keeps it true beside
-- clients that know nothing of it: whenever they write, they drop it as an expired holder.

-- Returns nothing unless the value is a permit's.
local function slot_of(value)
  local slot, id = string.match(value, '^rl1:(%d+):(.?.?.?.?.?.?)')
  return tonumber(slot), slot and tonumber(id, 16) or 0
end

local function saved_map()
  local sum, map = string.match(redis.call('ZRANGEBYSCORE', holders, 0, 0)[1] or '', '^slots:(%d+):(.*)')
  return map, tonumber(sum)
end

local function save_map(map, sum)
  redis.call('ZADD', holders, 0, 'slots:' .. int(sum) .. ':' .. map)
end

-- Returns the map and the sum. Slots past the end of the map are free.
local function slot_map()
  drop_expired()
  local map, sum = saved_map()
  if map then
    return map, sum
  end
  local marks, all = {}, redis.call('ZRANGE', holders, 0, -1)
  sum = 0
  for _, value in ipairs(all) do
    local slot, id = slot_of(value)
    for gap = #marks + 1, slot do
      marks[gap] = '.'
    end
    marks[slot + 1], sum = 'x', sum + id
  end
  map = table.concat(marks)
  if #all > 8 then
    save_map(map, sum)
  end
  return map, sum
end

-- Keeps a saved map true when a holder comes (1) or goes (-1).
local function update_map(value, change)
  local slot, id = slot_of(value)
  if not slot then
    return
  end
  local map, sum = saved_map()
  if map then
    map = map .. string.rep('.', slot + 1 - #map)
    redis.call('ZREMRANGEBYSCORE', holders, 0, 0)
    save_map(string.sub(map, 1, slot) .. (change > 0 and 'x' or '.') .. string.sub(map, slot + 2), sum + change * id)
  end
end

local function slot_is_taken(value)
  local slot = slot_of(value)
  return slot and string.sub((slot_map()), slot + 1, slot + 1) == 'x'
end

