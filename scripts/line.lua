-- The waiting line. It decides who is next, never who holds.
--
-- A line is a sorted set with two members for each place: the place itself, scored
-- by its ticket, and '~' and the place, scored by minus the time at which it lapses.
-- A free lock with a line is reserved: its key holds a turn for the first place.
-- A turn also carries the time at which a minimum hold ends, with or without a line.

local PLACE_LIFE = 2000 -- ms for which a place lasts unless its waiter asks again
local TURN_LIFE = 750 -- ms that a waiter has to take its turn
local TURN = 'rl1-turn:'

local function leave(line, place)
  redis.call('ZREM', line, place, '~' .. place)
end

local function stand(line, place, ticket)
  redis.call('ZADD', line, int(ticket), place, int(-(now_ms() + PLACE_LIFE)), '~' .. place)
  if redis.call('PTTL', line) < PLACE_LIFE then -- an idle waiter's place can last longer
    redis.call('PEXPIRE', line, PLACE_LIFE)
  end
end

-- Drops the places that have lapsed: all at once, so that many dead waiters cost
-- no more time than one.
local function prune(line)
  for _, mark in ipairs(redis.call('ZRANGEBYSCORE', line, int(-now_ms()), '(0')) do
    leave(line, string.sub(mark, 2))
  end
end

-- A client that waits for many locks makes its places last long, while each lock has one
-- holder. If it has died, they would hold the line up one after another once that holder has
-- gone. So they get only a little longer. A live waiter sees the change in time, and asks again.
local function call_roll(line)
  local soon = int(-(now_ms() + 2 * TURN_LIFE))
  for _, mark in ipairs(redis.call('ZRANGEBYSCORE', line, '-inf', '(' .. int(-(now_ms() + PLACE_LIFE)))) do
    redis.call('ZADD', line, soon, mark)
  end
end

local function first(line)
  return redis.call('ZRANGEBYSCORE', line, 0, '+inf', 'LIMIT', 0, 1)[1]
end

local function is_free(current)
  return not current or strip(TURN, current)
end

-- Of a key that is free: the time in microseconds until which it rests, or 0, and
-- the place whose turn it is.
local function read_turn(current)
  local rests_until, place = string.match(strip(TURN, current) or '0:', '^(%d+):(.*)')
  return tonumber(rests_until), place
end

local function rest_left(rests_until)
  return rests_until > 0 and math.max(rests_until - now_us(), 0) or 0
end

local function wake(line, place)
  -- Allowed to fail: an ACL may deny channels, and waiters also poll.
  redis.pcall('PUBLISH', line .. ':' .. string.match(place, '^[^:]*'), place)
end

-- Reserves a key that nobody holds for the first place, and wakes that waiter
-- unless it is the caller. Without a line or a rest, frees the key. Returns the
-- first place.
local function pass_on(key, line, current, caller, rests_until)
  rests_until = rests_until or read_turn(current)
  local rest_ms = math.ceil(rest_left(rests_until) / 1000)
  prune(line)
  local place = first(line)
  if place then
    call_roll(line)
  end
  local turn = TURN .. int(rests_until) .. ':' .. (place or '')
  if not place and rest_ms == 0 then
    if current then
      redis.call('DEL', key)
    end
  elseif current ~= turn or place == caller then
    redis.call('SET', key, turn, 'PX', int(rest_ms + (place and 2 * TURN_LIFE or 1)))
    if place and place ~= caller then
      -- The scores are negative, so GT can only make the place lapse sooner.
      redis.call('ZADD', line, 'XX', 'GT', int(-(now_ms() + rest_ms + TURN_LIFE)), '~' .. place)
      wake(line, place)
    end
  end
  return place
end

