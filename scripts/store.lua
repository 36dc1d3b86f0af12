-- Stores a hold for ttl ms from now. The caller has seen that there is room.
local function store(current, value, group, ttl)
  if group == '' then
    redis.call('SET', key, value, 'PX', ttl)
  elseif current ~= GROUP .. group then
    local life = int(ttl + 2) -- as fit_group would make it
    redis.call('SET', key, GROUP .. group, 'PX', life)
    redis.call('DEL', holders) -- of a group whose key was lost
    redis.call('ZADD', holders, int(now_ms() + ttl + 1), value)
    redis.call('PEXPIRE', holders, life)
  elseif keep_in_group(value, ttl) then
    update_map(value, 1)
  end
end

-- Removes a hold. Returns true if it was the last.
local function remove(current, value)
  if current ~= value then
    drop_expired()
    redis.call('ZREM', holders, value)
    if fit_group() then
      update_map(value, -1)
      return false
    end
  end
  -- One at a time: a shard that is importing the slot refuses a command on several keys if one is missing.
  redis.call('DEL', key)
  redis.call('DEL', holders)
  return true
end

