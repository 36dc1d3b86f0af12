-- How a hold is stored. An exclusive one is its value, under the lock's key. Readers
-- and permits hold in a group: the key names the group, which keeps everyone else
-- out, and a sorted set scores each holder's value by the time at which it expires.
-- The score 0 is for the map of a group's slots: see permit.lua.
--
-- In this module and the others, a lock is a table of its keys: key, line and holders.
local common = require('common')

local GROUP = 'rl1-group:'

-- The time at which the last holder expires, or 0 if there is none.
local function last_expiry(lock)
  return tonumber(redis.call('ZREVRANGE', lock.holders, 0, 0, 'WITHSCORES')[2] or 0)
end

-- The ms by which the scores are behind this node's clock. That happens when a slot moves
-- here from a node whose clock is behind: the scores come as they are, but the set's expiry
-- comes as the time that is left. fit_group put that expiry 1 ms after the last score, so
-- the gap between the two shows the difference of the clocks.
local lags = {} -- by set, so that each is measured once in a call
local function lag(lock)
  if not lags[lock.holders] then
    local last, life = last_expiry(lock), redis.call('PTTL', lock.holders)
    local gap = last > 0 and life >= 0 and common.now_ms() + life - (last + 1) or 0
    lags[lock.holders] = gap > 5 and gap or 0 -- less is the time that scripts take
  end
  return lags[lock.holders]
end

local function holds(lock, current, value)
  if common.strip(GROUP, current) then
    local expiry = tonumber(redis.call('ZSCORE', lock.holders, value) or 0)
    return expiry > 0 and (expiry >= common.now_ms() or expiry + lag(lock) >= common.now_ms())
  end
  return current == value
end

-- Also puts the scores on this node's clock. A script calls this before any other change
-- to a group, which would hide the lag. And a node that is out of memory refuses a script
-- that begins by adding.
local function drop_expired(lock)
  local behind = lag(lock)
  if redis.call('ZREMRANGEBYSCORE', lock.holders, 1, '(' .. common.int(common.now_ms() - behind)) > 0 then
    redis.call('ZREMRANGEBYSCORE', lock.holders, 0, 0) -- the map has their slots as taken
  end
  if behind > 0 then
    local members = redis.call('ZRANGEBYSCORE', lock.holders, 1, '+inf', 'WITHSCORES')
    for i = 1, #members, 2 do
      redis.call('ZADD', lock.holders, common.int(members[i + 1] + behind), members[i])
    end
    lags[lock.holders] = 0
  end
end

-- Lets a group's keys outlive its holders. Returns false if there are none.
local function fit_group(lock)
  local last = last_expiry(lock)
  if last == 0 then
    return false
  end
  local life = common.int(last - common.now_ms() + 1)
  redis.call('PEXPIRE', lock.key, life)
  redis.call('PEXPIRE', lock.holders, life)
  return true
end

-- Gives a holder at least ttl ms from now. Returns true if it was not in the group.
local function keep_in_group(lock, value, ttl)
  drop_expired(lock)
  local added = redis.call('ZADD', lock.holders, 'GT', common.int(common.now_ms() + ttl + 1), value)
  fit_group(lock)
  return added == 1
end

return {GROUP = GROUP, lag = lag, holds = holds, drop_expired = drop_expired, fit_group = fit_group, keep_in_group = keep_in_group}
