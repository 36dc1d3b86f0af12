-- The start of acquire.lua, for the first reader or permit on a name that nobody holds or
-- waits for. It stores what store.lua would, and stands before the shared parts, as defining
-- them takes longer than this.
if #ARGV == 3 and ARGV[2] ~= '' and redis.call('EXISTS', KEYS[1], KEYS[2], KEYS[3]) == 0 then
  local time, ttl = redis.call('TIME'), tonumber(ARGV[3])
  local life = string.format('%.0f', ttl + 2)
  local expiry = string.format('%.0f', time[1] * 1000 + math.floor(time[2] / 1000) + ttl + 1)
  redis.call('SET', KEYS[1], 'rl1-group:' .. ARGV[2], 'PX', life)
  redis.call('ZADD', KEYS[3], expiry, ARGV[1])
  redis.call('PEXPIRE', KEYS[3], life)
  return 1
end

