-- Stores and removes holds of any kind.
local common = require('common')
local hold = require('hold')
local permit = require('permit')
local line = require('line')

-- Stores a hold for ttl ms from now. The caller has seen that there is room.
local function put(lock, current, value, group, ttl)
  if group == '' then
    redis.call('SET', lock.key, value, 'PX', ttl)
  elseif current ~= hold.GROUP .. group then
    local life = common.int(ttl + 2) -- as fit_group would make it
    redis.call('SET', lock.key, hold.GROUP .. group, 'PX', life)
    redis.call('DEL', lock.holders) -- of a group whose key was lost
    redis.call('ZADD', lock.holders, common.int(common.now_ms() + ttl + 1), value)
    redis.call('PEXPIRE', lock.holders, life)
  elseif hold.keep_in_group(lock, value, ttl) then
    permit.update_map(lock, value, 1)
  end
end

-- Removes a hold. Returns true if it was the last.
local function remove(lock, current, value)
  if current ~= value then
    hold.drop_expired(lock)
    redis.call('ZREM', lock.holders, value)
    if hold.fit_group(lock) then
      permit.update_map(lock, value, -1)
      return false
    end
  end
  -- One at a time: a shard that is importing the slot refuses a command on several keys if one is missing.
  redis.call('DEL', lock.key)
  redis.call('DEL', lock.holders)
  return true
end

-- Whether a hold that is not there can be put back. Its holder goes before the line, but
-- never takes another's hold, or a minimum hold: the call may be late, and that a later holder's.
local function has_room(lock, current, value, group)
  if line.is_free(current) then
    return line.min_hold_left((line.read_turn(current))) == 0
  end
  return current == hold.GROUP .. group and not permit.slot_is_taken(lock, value)
end

return {put = put, remove = remove, has_room = has_room}
