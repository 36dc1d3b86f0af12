-- Gives up whatever callers have of their locks, be it a hold or a turn. A waiter leaves
-- the line or, after a round that won too few nodes, goes back to its place.
--
-- KEYS   the locks, then their lines, then their holders
-- ARGV   their values. A call for one lock may add: a place or '', a ticket or 0 to leave,
--        and the microseconds that are left of the minimum hold
-- Reply  1 if each was held, or else a list of 1 or 0 for each; for one lock, just 0

-- Readers and permits that are the last of their group end here if nobody waits, as loading
-- the modules takes longer.
local n = #KEYS / 3
local function all_are_last()
  for i = 1, n do
    local all = redis.call('ZRANGE', KEYS[2 * n + i], '0', '1')
    if #all ~= 1 or all[1] ~= ARGV[i] then
      return false
    end
  end
  -- Holders can outlast their group's key, and that can be another's by now.
  for _, current in ipairs(redis.call('MGET', unpack(KEYS, 1, n))) do
    if not current or string.sub(current, 1, 10) ~= 'rl1-group:' then
      return false
    end
  end
  return redis.call('EXISTS', unpack(KEYS, n + 1, 2 * n)) == 0
end
if #ARGV == n and all_are_last() then
  redis.call('DEL', unpack(KEYS)) -- the lines too, of which there are none
  return 1
end

local common = require('common')
local hold = require('hold')
local line = require('line')
local store = require('store')
local group_line = require('group_line')

local function yield(lock, value, place, ticket, min_hold)
  local current = common.read(lock.key)
  local held = hold.holds(lock, current, value)
  -- Removals come first, as a node that is out of memory refuses a script that begins by adding.
  if held and store.remove(lock, current, value) then
    current = false
  end
  if place ~= '' then
    line.leave(lock, place)
  end
  if ticket > 0 then
    line.stand(lock, place, ticket)
  end
  if line.is_free(current) then
    line.pass_on(lock, current, place, held and min_hold > 0 and common.now_us() + min_hold)
  else
    -- A release makes room for one. A waiter that leaves may have held up many.
    group_line.invite(lock, common.strip(hold.GROUP, current), held and 1 or group_line.BATCH, place)
  end
  return held and 1 or 0
end

local votes, all = {}, true
for i = 1, n do
  local lock = {key = KEYS[i], line = KEYS[n + i], holders = KEYS[2 * n + i]}
  votes[i] = yield(lock, ARGV[i], ARGV[n + 1] or '', tonumber(ARGV[n + 2] or 0), tonumber(ARGV[n + 3] or 0))
  all = all and votes[i] == 1
end
return (all or n == 1) and votes[1] or votes
