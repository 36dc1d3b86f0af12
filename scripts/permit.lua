-- A permit is a numbered slot, held on a majority. Were it a count on each node, more
-- clients than permits could each win a different majority.
--
-- To save a scan of all holders, a large group keeps a map of its slots: a character for
-- each, 'x' if it is taken, after a sum of the holders' IDs. The map is only a cache, and
-- is a member of the holders' own set, with the score 0. That is what keeps it true beside
-- clients that know nothing of it: whenever they write, they drop it as an expired holder.
local common = require('common')
local hold = require('hold')

-- Returns nothing unless the value is a permit's.
local function slot_of(value)
  local slot, id = string.match(value, '^rl1:(%d+):(.?.?.?.?.?.?)')
  return tonumber(slot), slot and tonumber(id, 16) or 0
end

local function saved_map(lock)
  local sum, map = string.match(redis.call('ZRANGEBYSCORE', lock.holders, 0, 0)[1] or '', '^slots:(%d+):(.*)')
  return map, tonumber(sum)
end

local function save_map(lock, map, sum)
  redis.call('ZADD', lock.holders, 0, 'slots:' .. common.int(sum) .. ':' .. map)
end

-- Returns the map and the sum. Slots past the end of the map are free.
local function slot_map(lock)
  hold.drop_expired(lock)
  local map, sum = saved_map(lock)
  if map then
    return map, sum
  end
  local slots, all = {}, redis.call('ZRANGE', lock.holders, 0, -1)
  sum = 0
  for i, value in ipairs(all) do
    local slot, id = slot_of(value)
    slots[i], sum = slot, sum + id
  end
  table.sort(slots)
  local marks, length = {}, 0
  for _, slot in ipairs(slots) do
    if slot >= length then
      marks[#marks + 1], length = string.rep('.', slot - length) .. 'x', slot + 1
    end
  end
  map = table.concat(marks)
  if #all > 8 then
    save_map(lock, map, sum)
  end
  return map, sum
end

-- Keeps a saved map true when a holder comes (1) or goes (-1).
local function update_map(lock, value, change)
  local slot, id = slot_of(value)
  if not slot then
    return
  end
  local map, sum = saved_map(lock)
  if map then
    map = map .. string.rep('.', slot + 1 - #map)
    redis.call('ZREMRANGEBYSCORE', lock.holders, 0, 0)
    save_map(lock, string.sub(map, 1, slot) .. (change > 0 and 'x' or '.') .. string.sub(map, slot + 2), sum + change * id)
  end
end

local function slot_is_taken(lock, value)
  local slot = slot_of(value)
  return slot and string.sub((slot_map(lock)), slot + 1, slot + 1) == 'x'
end

-- The number of holders that a group can have.
local function size_of(group)
  local permits = string.match(group, '^permits%-(%d+)$')
  return permits and tonumber(permits) or math.huge
end

-- Returns the sum that stands for the holders of permits, and then up to n free slots from
-- the value's own on. Nodes that have the same holders make the same offer.
local function offer_slots(lock, group, value, n)
  local map, sum = slot_map(lock)
  local size, from, free = math.min(size_of(group), 65536), slot_of(value), {}
  map = map .. string.rep('.', size - #map)
  map = string.sub(map, from + 1, size) .. string.sub(map, 1, from)
  local at = string.find(map, '.', 1, true)
  while at and #free < n do
    free[#free + 1] = (from + at - 1) % size
    at = string.find(map, '.', at + 1, true)
  end
  return 'rl1-slots:' .. common.int(sum) .. '/' .. table.concat(free, ' ')
end

return {slot_of = slot_of, update_map = update_map, slot_is_taken = slot_is_taken, size_of = size_of, offer_slots = offer_slots}
