-- The waiting line. It decides who is next, never who holds.
--
-- A line is a sorted set with two members for each place: the place itself, scored
-- by its ticket, and '~' and the place, scored by minus the time at which it lapses.
-- A free lock with a line is reserved: its key holds a turn for the first place.
-- A turn also carries the time at which a minimum hold ends, with or without a line.
local common = require('common')

local PLACE_LIFE = 2000 -- ms for which a place lasts unless its waiter asks again
local TURN_LIFE = 750 -- ms that a waiter has to take its turn
local TURN = 'rl1-turn:'

local function leave(lock, place)
  redis.call('ZREM', lock.line, place, '~' .. place)
end

local function stand(lock, place, ticket)
  redis.call('ZADD', lock.line, common.int(ticket), place, common.int(-(common.now_ms() + PLACE_LIFE)), '~' .. place)
  if redis.call('PTTL', lock.line) < PLACE_LIFE then -- an idle waiter's place can last longer
    redis.call('PEXPIRE', lock.line, PLACE_LIFE)
  end
end

-- Drops the places that have lapsed: all at once, so that many dead waiters cost
-- no more time than one.
local function prune(lock)
  for _, mark in ipairs(redis.call('ZRANGEBYSCORE', lock.line, common.int(-common.now_ms()), '(0')) do
    leave(lock, string.sub(mark, 2))
  end
end

-- A newcomer goes behind the last place, whatever it proposed. Returns nil if the
-- line has limit places already.
local function issue_ticket(lock, place, proposal, limit)
  local kept = redis.call('ZSCORE', lock.line, place)
  if kept then
    return tonumber(kept)
  end
  if limit > 0 and redis.call('ZCOUNT', lock.line, 0, '+inf') >= limit then
    prune(lock)
    if redis.call('ZCOUNT', lock.line, 0, '+inf') >= limit then
      return nil
    end
  end
  local last = redis.call('ZREVRANGE', lock.line, 0, 0, 'WITHSCORES')[2]
  return math.max(proposal, tonumber(last or 0) + 1)
end

-- A client that waits for many locks makes its places last long, while each lock has one
-- holder. If it has died, they would hold the line up one after another once that holder has
-- gone. So they get only a little longer. A live waiter sees the change in time, and asks again.
local function call_roll(lock)
  local soon = common.int(-(common.now_ms() + 2 * TURN_LIFE))
  for _, mark in ipairs(redis.call('ZRANGEBYSCORE', lock.line, '-inf', '(' .. common.int(-(common.now_ms() + PLACE_LIFE)))) do
    redis.call('ZADD', lock.line, soon, mark)
  end
end

local function first(lock)
  return redis.call('ZRANGEBYSCORE', lock.line, 0, '+inf', 'LIMIT', 0, 1)[1]
end

local function is_free(current)
  return not current or common.strip(TURN, current)
end

-- Of a key that is free: the time in microseconds at which a minimum hold ends, or 0, and
-- the place whose turn it is.
local function read_turn(current)
  local closed_until, place = string.match(common.strip(TURN, current) or '0:', '^(%d+):(.*)')
  return tonumber(closed_until), place
end

local function min_hold_left(closed_until)
  return closed_until > 0 and math.max(closed_until - common.now_us(), 0) or 0
end

local function wake(lock, place)
  -- Allowed to fail: an ACL may deny channels, and waiters also poll.
  redis.pcall('PUBLISH', lock.line .. ':' .. string.match(place, '^[^:]*'), place)
end

-- Reserves a key that nobody holds for the first place, and wakes that waiter
-- unless it is the caller. Without a line or a minimum hold, frees the key. Returns the
-- first place.
local function pass_on(lock, current, caller, closed_until)
  closed_until = closed_until or read_turn(current)
  local closed_ms = math.ceil(min_hold_left(closed_until) / 1000)
  prune(lock)
  local place = first(lock)
  if place then
    call_roll(lock)
  end
  local turn = TURN .. common.int(closed_until) .. ':' .. (place or '')
  if not place and closed_ms == 0 then
    if current then
      redis.call('DEL', lock.key)
    end
  elseif current ~= turn or place == caller then
    redis.call('SET', lock.key, turn, 'PX', common.int(closed_ms + (place and 2 * TURN_LIFE or 1)))
    if place and place ~= caller then
      -- The scores are negative, so GT can only make the place lapse sooner.
      redis.call('ZADD', lock.line, 'XX', 'GT', common.int(-(common.now_ms() + closed_ms + TURN_LIFE)), '~' .. place)
      wake(lock, place)
    end
  end
  return place
end

return {
  TURN = TURN, leave = leave, stand = stand, prune = prune, issue_ticket = issue_ticket, call_roll = call_roll,
  is_free = is_free, read_turn = read_turn, min_hold_left = min_hold_left, wake = wake, pass_on = pass_on,
}
