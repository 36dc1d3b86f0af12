-- Takes a lock that is free, unless another is first in its line. It accepts its
-- own value, so it can be asked again after a lost reply. A caller with a place
-- joins the line, or keeps its place there alive.
--
-- KEYS   the lock, its line
-- ARGV   value, TTL in ms, place or '', ticket, 1 if the ticket is only a
--        proposal, the most places that a proposal may make or 0
-- Reply  1; 2 if the line is full; or {0, who is in the way, ticket, places ahead,
--        ms until that changes by itself}
local key, line = KEYS[1], KEYS[2]
local value, ttl, place = ARGV[1], ARGV[2], ARGV[3]
local ticket, proposed, limit = tonumber(ARGV[4]), ARGV[5] == '1', tonumber(ARGV[6])

local function take()
  -- Written even if it is ours already: a yes promises the full TTL from now.
  redis.call('SET', key, value, 'PX', ttl)
  if place ~= '' then
    leave(line, place)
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

local current = read(key)
if current == value or current == TURN .. place then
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
  local turn_for = pass_on(key, line, current, place)
  if not turn_for or turn_for == place then
    return take()
  end
  current = TURN .. turn_for
end
return {0, current, ticket, ahead, redis.call('PTTL', key)}
