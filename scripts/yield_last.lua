-- The start of yield.lua, for readers and permits that are the last of their group, when
-- nobody waits. It stands before the shared parts, as defining them takes longer than this.
local n = #KEYS / 3
local function all_are_last()
  for i = 1, n do
    local all = redis.call('ZRANGE', KEYS[2 * n + i], '0', '1')
    if #all ~= 1 or all[1] ~= ARGV[i] then
      return false
    end
  end
  -- Holders can outlast their group's key, and that can be another's by now.
  for _, current in ipairs(redis.call('MGET', unpack(KEYS, 1, n))) do
    if not current or string.sub(current, 1, 10) ~= 'rl1-group:' then
      return false
    end
  end
  return redis.call('EXISTS', unpack(KEYS, n + 1, 2 * n)) == 0
end
if #ARGV == n and all_are_last() then
  redis.call('DEL', unpack(KEYS)) -- the lines too, of which there are none
  return 1
end

