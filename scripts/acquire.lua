-- Takes a lock that has room, unless it is another's turn or a minimum hold lasts. It accepts
-- its own value, so it can be asked again after a lost reply. A caller with a place joins
-- the line, or keeps its place there alive. One with only a ticket counts as standing
-- there, for a group, but does not join.
--
-- It calls take() in three cases only: the value is there already, nobody holds the key, or
-- the caller's own group has it and the caller's slot is free.
--
-- KEYS   the lock, its line, its holders
-- ARGV   value, group or '', TTL in ms. One that has waited adds: place or '', ticket,
--        1 if the ticket is only a proposal, the most places that a proposal may make or 0
-- Reply  1, or {1, an offer of slots} to a permit from the line; 2 if the line is full; or
--        {0, what is in the way, ticket, places ahead, microseconds until that changes}

-- The first reader or permit on a name that nobody holds or waits for. This stores what
-- store.put would, and comes before the modules, as loading them takes longer than it does.
if #ARGV == 3 and ARGV[2] ~= '' and redis.call('EXISTS', KEYS[1], KEYS[2], KEYS[3]) == 0 then
  local time, ttl = redis.call('TIME'), tonumber(ARGV[3])
  local life = string.format('%.0f', ttl + 2)
  local expiry = string.format('%.0f', time[1] * 1000 + math.floor(time[2] / 1000) + ttl + 1)
  redis.call('SET', KEYS[1], 'rl1-group:' .. ARGV[2], 'PX', life)
  redis.call('ZADD', KEYS[3], expiry, ARGV[1])
  redis.call('PEXPIRE', KEYS[3], life)
  return 1
end

local common = require('common')
local hold = require('hold')
local permit = require('permit')
local line = require('line')
local store = require('store')
local group_line = require('group_line')

local lock = {key = KEYS[1], line = KEYS[2], holders = KEYS[3]}
local value, group, ttl, place = ARGV[1], ARGV[2], ARGV[3], ARGV[4] or ''
local ticket, proposed, limit = tonumber(ARGV[5] or 0), ARGV[6] == '1', tonumber(ARGV[7])

local current = common.read(lock.key)
local in_group = current == hold.GROUP .. group

local function take()
  -- Stored even if it is there already: a yes promises the full TTL from now.
  store.put(lock, current, value, group, ttl)
  if place == '' then
    return 1
  end
  line.leave(lock, place)
  if group == '' then
    return 1
  end
  -- The first holder of a group calls all who can follow. The others pass the word on.
  group_line.invite(lock, group, in_group and 1 or group_line.BATCH)
  return permit.slot_of(value) and {1, permit.offer_slots(lock, group, value, group_line.BATCH)} or 1
end

if hold.holds(lock, current, value) or (place ~= '' and current == line.TURN .. '0:' .. place) then
  return take()
end

local ahead = 0
if place ~= '' then
  if proposed then
    ticket = line.issue_ticket(lock, place, ticket, limit)
  end
  if not ticket then
    if line.is_free(current) or in_group then -- the line may be full of dead waiters
      line.call_roll(lock)
    end
    return 2
  end
  line.stand(lock, place, ticket)
  ahead = redis.call('ZCOUNT', lock.line, 0, '(' .. common.int(ticket))
end

-- A turn is not a hold. An earlier ticket takes it over, which is how nodes whose
-- lines differed come to agree.
if line.is_free(current) then
  local min_hold = line.min_hold_left((line.read_turn(current)))
  if min_hold == 0 and group ~= '' and not group_line.blocked_by(lock, group, in_group, place, ticket) then
    return take()
  end
  local turn_for = line.pass_on(lock, current, place) or place
  if min_hold == 0 and turn_for == place then
    return take()
  end
  return {0, line.TURN .. turn_for, ticket, ahead, min_hold}
end

if in_group then
  local turn_for = group_line.blocked_by(lock, group, in_group, place, ticket)
  if turn_for then
    line.call_roll(lock)
    return {0, line.TURN .. turn_for, ticket, ahead}
  end
  if not permit.slot_is_taken(lock, value) then
    return take()
  end
  local soonest = redis.call('ZRANGEBYSCORE', lock.holders, common.int(common.now_ms()), '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2]
  return {0, permit.offer_slots(lock, group, value, 16), ticket, 0, (soonest - common.now_ms() + 1) * 1000}
end

-- One holder stands for a group, as its name would hide that rivals have split the nodes.
local in_the_way = common.strip(hold.GROUP, current) and redis.call('ZRANGE', lock.holders, -1, -1)[1] or current
return {0, in_the_way, ticket, ahead, (redis.call('PTTL', lock.key) + 1) * 1000}
