-- Takes a lock that has room, unless another is first in its line or it rests. It
-- accepts its own value, so it can be asked again after a lost reply. A caller with
-- a place joins the line, or keeps its place there alive.
--
-- ARGV   value, group or '', TTL in ms, place or '', ticket, 1 if the ticket is only
--        a proposal, the most places that a proposal may make or 0
-- Reply  1; 2 if the line is full; or {0, what is in the way, ticket, places ahead,
--        microseconds until that changes by itself}
local value, group, ttl, place = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local ticket, proposed, limit = tonumber(ARGV[5]), ARGV[6] == '1', tonumber(ARGV[7])

local current = read(key)

local function take()
  -- Stored even if it is there already: a yes promises the full TTL from now.
  store(current, value, group, ttl)
  if place ~= '' then
    leave(line, place)
    invite(line, group ~= '' and group)
  end
  return 1
end

-- A newcomer goes behind the last place, whatever it proposed. Returns nil if the
-- line is full.
local function issue_ticket()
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
  return math.max(ticket, tonumber(last or 0) + 1)
end

if holds(current, value) or (place ~= '' and current == TURN .. '0:' .. place) then
  return take()
end

local ahead = 0
if place ~= '' then
  if proposed then
    ticket = issue_ticket()
  end
  if not ticket then
    return 2
  end
  stand(line, place, ticket)
  ahead = redis.call('ZCOUNT', line, 0, '(' .. int(ticket))
end

-- A turn is not a hold. An earlier ticket takes it over, which is how nodes whose
-- lines differed come to agree.
if is_free(current) then
  local turn_for = pass_on(key, line, current, place) or place
  local rest = rest_left((read_turn(current)))
  if turn_for == place and rest == 0 then
    return take()
  end
  return {0, TURN .. turn_for, ticket, ahead, rest}
end

-- A group admits only the first in line, or a stream of readers would starve a writer.
if current == GROUP .. group then
  prune(line)
  local turn_for = first(line) or place
  if turn_for ~= place then
    return {0, TURN .. turn_for, ticket, ahead}
  end
  local slots = crowd(value)
  if not slots then
    return take()
  end
  local soonest = redis.call('ZRANGEBYSCORE', holders, int(now_ms()), '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2]
  return {0, slots, ticket, 0, (soonest - now_ms() + 1) * 1000}
end

-- One holder stands for a group, as its name would hide that rivals have split the nodes.
local in_the_way = strip(GROUP, current) and redis.call('ZRANGE', holders, -1, -1)[1] or current
return {0, in_the_way, ticket, ahead, (redis.call('PTTL', key) + 1) * 1000}
