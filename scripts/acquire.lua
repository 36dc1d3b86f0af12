-- Takes a lock that has room, unless it is another's turn or the lock rests. It accepts
-- its own value, so it can be asked again after a lost reply. A caller with a place joins
-- the line, or keeps its place there alive. One with only a ticket counts as standing
-- there, for a group, but does not join.
--
-- It calls take() in three cases only: the value is there already, nobody holds the key, or
-- the caller's own group has it and the caller's slot is free.
--
-- ARGV   value, group or '', TTL in ms. One that has waited adds: place or '', ticket,
--        1 if the ticket is only a proposal, the most places that a proposal may make or 0
-- Reply  1, or {1, an offer of slots} to a permit from the line; 2 if the line is full; or
--        {0, what is in the way, ticket, places ahead, microseconds until that changes}
local value, group, ttl, place = ARGV[1], ARGV[2], ARGV[3], ARGV[4] or ''
local ticket, proposed, limit = tonumber(ARGV[5] or 0), ARGV[6] == '1', tonumber(ARGV[7])

local current = read(key)
local in_group = current == GROUP .. group

local function take()
  -- Stored even if it is there already: a yes promises the full TTL from now.
  store(current, value, group, ttl)
  if place == '' then
    return 1
  end
  leave(line, place)
  if group == '' then
    return 1
  end
  -- The first holder of a group calls all who can follow. The others pass the word on.
  invite(group, in_group and 1 or PARTY)
  return slot_of(value) and {1, offer_slots(group, value, PARTY)} or 1
end

if holds(current, value) or (place ~= '' and current == TURN .. '0:' .. place) then
  return take()
end

local ahead = 0
if place ~= '' then
  if proposed then
    ticket = issue_ticket(place, ticket, limit)
  end
  if not ticket then
    if is_free(current) or in_group then -- the line may be full of dead waiters
      call_roll(line)
    end
    return 2
  end
  stand(line, place, ticket)
  ahead = redis.call('ZCOUNT', line, 0, '(' .. int(ticket))
end

-- A turn is not a hold. An earlier ticket takes it over, which is how nodes whose
-- lines differed come to agree.
if is_free(current) then
  local rest = rest_left((read_turn(current)))
  if rest == 0 and group ~= '' and not blocked_by(group, in_group, place, ticket) then
    return take()
  end
  local turn_for = pass_on(key, line, current, place) or place
  if rest == 0 and turn_for == place then
    return take()
  end
  return {0, TURN .. turn_for, ticket, ahead, rest}
end

if in_group then
  local turn_for = blocked_by(group, in_group, place, ticket)
  if turn_for then
    call_roll(line)
    return {0, TURN .. turn_for, ticket, ahead}
  end
  if not slot_is_taken(value) then
    return take()
  end
  local soonest = redis.call('ZRANGEBYSCORE', holders, int(now_ms()), '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2]
  return {0, offer_slots(group, value, 16), ticket, 0, (soonest - now_ms() + 1) * 1000}
end

-- One holder stands for a group, as its name would hide that rivals have split the nodes.
local in_the_way = strip(GROUP, current) and redis.call('ZRANGE', holders, -1, -1)[1] or current
return {0, in_the_way, ticket, ahead, (redis.call('PTTL', key) + 1) * 1000}
