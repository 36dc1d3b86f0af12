-- Stores how many callers a place in the line stands for, and drops the counts of places that have gone.
--
-- KEYS   the line, its counts
-- ARGV   the place, its callers, the life in ms
for _, place in ipairs(redis.call('ZRANGE', KEYS[2], 0, 15)) do
  if not redis.call('ZSCORE', KEYS[1], place) then
    redis.call('ZREM', KEYS[2], place)
  end
end
if redis.call('ZSCORE', KEYS[1], ARGV[1]) then
  redis.call('ZADD', KEYS[2], ARGV[2], ARGV[1])
  redis.call('PEXPIRE', KEYS[2], ARGV[3])
end
return 1
