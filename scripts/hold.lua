-- How a hold is stored. An exclusive one is its value, under the lock's key. Readers
-- and permits hold in a group: the key names the group, which keeps everyone else
-- out, and a sorted set scores each holder's value by the time at which it expires.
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
  redis.call('ZREMRANGEBYSCORE', holders, 0, '(' .. int(now_ms()))
end

-- Lets a group's keys outlive its holders. Returns false if there are none.
local function fit_group()
  local last = redis.call('ZREVRANGE', holders, 0, 0, 'WITHSCORES')[2]
  if not last then
    return false
  end
  local life = int(last - now_ms() + 1)
  redis.call('PEXPIRE', key, life)
  redis.call('PEXPIRE', holders, life)
  return true
end

local function keep_in_group(value, ttl)
  drop_expired()
  redis.call('ZADD', holders, 'GT', int(now_ms() + ttl + 1), value)
  fit_group()
end

-- Stores a hold for ttl ms from now. The caller has seen that there is room.
local function store(current, value, group, ttl)
  if group == '' then
    redis.call('SET', key, value, 'PX', ttl)
    return
  end
  if current ~= GROUP .. group then
    redis.call('SET', key, GROUP .. group, 'PX', ttl)
    redis.call('DEL', holders) -- of a group whose key was lost
  end
  keep_in_group(value, ttl)
end

-- Removes a hold. Returns true if it was the last.
local function remove(current, value)
  if current ~= value then
    redis.call('ZREM', holders, value)
    drop_expired()
    if fit_group() then
      return false
    end
  end
  redis.call('DEL', key)
  return true
end

-- A permit is a numbered slot, held on a majority. Were it a count on each node,
-- more clients than permits could each win a different majority.
local function slot_of(value)
  return string.match(value, '^rl1:(%d+):(......)')
end

-- Returns nothing if a value has room in its group. Otherwise it lists the slots
-- that are taken, each with the start of its holder's ID.
local function crowd(value)
  local wanted = slot_of(value)
  if not wanted then
    return nil
  end
  local taken, clash = {}, false
  for i, other in ipairs(redis.call('ZRANGEBYSCORE', holders, int(now_ms()), '+inf')) do
    local slot, id = slot_of(other)
    taken[i], clash = slot .. '=' .. id, clash or slot == wanted
  end
  return clash and 'rl1-slots:' .. table.concat(taken, ',') or nil
end

