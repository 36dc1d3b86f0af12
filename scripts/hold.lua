-- How a hold is stored. An exclusive one is its value, under the lock's key. Readers
-- and permits hold in a group: the key names the group, which keeps everyone else
-- out, and a sorted set scores each holder's value by the time at which it expires.
-- The score 0 is for the map of a group's slots: see permit.lua.
--
-- KEYS, in each script that follows this part and does not list its own: the lock,
-- its line, its holders, and any that the script adds.
local key, line, holders = KEYS[1], KEYS[2], KEYS[3]

local GROUP = 'rl1-group:'

-- The time at which the last holder expires, or 0 if there is none.
local function last_expiry()
  return tonumber(redis.call('ZREVRANGE', holders, 0, 0, 'WITHSCORES')[2] or 0)
end

-- The ms by which the scores are behind this node's clock. That happens when a slot moves
-- here from a node whose clock is behind: the scores come as they are, but the set's expiry
-- comes as the time that is left. fit_group put that expiry 1 ms after the last score, so
-- the gap between the two shows the difference of the clocks.
local lags = {} -- by set, so that each is measured once in a call
local function lag()
  if not lags[holders] then
    local last, life = last_expiry(), redis.call('PTTL', holders)
    local gap = last > 0 and life >= 0 and now_ms() + life - (last + 1) or 0
    lags[holders] = gap > 5 and gap or 0 -- less is the time that scripts take
  end
  return lags[holders]
end

local function holds(current, value)
  if strip(GROUP, current) then
    local expiry = tonumber(redis.call('ZSCORE', holders, value) or 0)
    return expiry > 0 and (expiry >= now_ms() or expiry + lag() >= now_ms())
  end
  return current == value
end

-- Also puts the scores on this node's clock. A script calls this before any other change
-- to a group, which would hide the lag. And a node that is out of memory refuses a script
-- that begins by adding.
local function drop_expired()
  local behind = lag()
  if redis.call('ZREMRANGEBYSCORE', holders, 1, '(' .. int(now_ms() - behind)) > 0 then
    redis.call('ZREMRANGEBYSCORE', holders, 0, 0) -- the map has their slots as taken
  end
  if behind > 0 then
    local members = redis.call('ZRANGEBYSCORE', holders, 1, '+inf', 'WITHSCORES')
    for i = 1, #members, 2 do
      redis.call('ZADD', holders, int(members[i + 1] + behind), members[i])
    end
    lags[holders] = 0
  end
end

-- Lets a group's keys outlive its holders. Returns false if there are none.
local function fit_group()
  local last = last_expiry()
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

