-- The waiting line. It decides who is next, never who holds.
--
-- A line is a sorted set with two members for each place: the place itself, scored
-- by its ticket, and '~' and the place, scored by minus the time at which it lapses.
-- A free lock with a line is reserved: its key holds a turn for the first place.

local PLACE_LIFE = 2000 -- ms for which a place lasts unless its waiter asks again
local TURN_LIFE = 750 -- ms that a waiter has to take its turn
local TURN = 'rl1-turn:'

local function leave(line, place)
  redis.call('ZREM', line, place, '~' .. place)
end

local function stand(line, place, ticket)
  redis.call('ZADD', line, int(ticket), place, int(-(now_ms() + PLACE_LIFE)), '~' .. place)
  redis.call('PEXPIRE', line, PLACE_LIFE)
end

-- Drops the places that have lapsed: all at once, so that many dead waiters cost
-- no more time than one.
local function prune(line)
  for _, mark in ipairs(redis.call('ZRANGEBYSCORE', line, int(-now_ms()), '(0')) do
    leave(line, string.sub(mark, 2))
  end
end

local function first(line)
  return redis.call('ZRANGEBYSCORE', line, 0, '+inf', 'LIMIT', 0, 1)[1]
end

local function is_free(current)
  return not current or string.sub(current, 1, #TURN) == TURN
end

-- Reserves a key that nobody holds for the first place, and wakes that waiter
-- unless it is the caller. Without a line, frees the key. Returns the first place.
local function pass_on(key, line, current, caller)
  prune(line)
  local place = first(line)
  if not place then
    if current then
      redis.call('DEL', key)
    end
    return nil
  end
  local turn = TURN .. place
  if current ~= turn or place == caller then
    redis.call('SET', key, turn, 'PX', 2 * TURN_LIFE)
  end
  if current ~= turn and place ~= caller then
    redis.call('ZADD', line, 'XX', 'GT', int(-(now_ms() + TURN_LIFE)), '~' .. place)
    -- Last, and allowed to fail: an ACL may deny channels, and waiters also poll.
    redis.pcall('PUBLISH', line .. ':' .. string.match(place, '^[^:]*'), place)
  end
  return place
end

