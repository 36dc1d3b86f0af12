-- How a hold is stored. An exclusive one is its value, under the lock's key. Readers
-- and permits hold in a group: the key names the group, which keeps everyone else
-- out, and a sorted set scores each holder's value by the time at which it expires.
-- The score 0 is for the map of a group's slots: see permit.lua.
--
-- KEYS, in each script that follows this part and does not list its own: the lock,
-- its line, its holders, and any that the script adds.
local key, line, holders = KEYS[1], KEYS[2], KEYS[3]

local GROUP = 'rl1-group:'

local function holds(current, value)
  if strip(GROUP, current) then
    return tonumber(redis.call('ZSCORE', holders, value) or 0) >= now_ms()
  end
  return current == value
end

-- A script calls this before it adds to a group: a node that is out of memory
-- refuses one that begins by adding.
local function drop_expired()
  if redis.call('ZREMRANGEBYSCORE', holders, 1, '(' .. int(now_ms())) > 0 then
    redis.call('ZREMRANGEBYSCORE', holders, 0, 0) -- the map has their slots as taken
  end
end

-- Lets a group's keys outlive its holders. Returns false if there are none.
local function fit_group()
  local last = tonumber(redis.call('ZREVRANGE', holders, 0, 0, 'WITHSCORES')[2] or 0)
  if last == 0 then
    return false
  end
  local life = int(last - now_ms() + 1)
  redis.call('PEXPIRE', key, life)
  redis.call('PEXPIRE', holders, life)
  return true
end

-- Gives a holder at least ttl ms from now. Returns true if it was not in the group.
local function keep_in_group(value, ttl)
  drop_expired()
  local added = redis.call('ZADD', holders, 'GT', int(now_ms() + ttl + 1), value)
  fit_group()
  return added == 1
end

