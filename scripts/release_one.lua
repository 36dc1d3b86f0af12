-- The start of release.lua, for its commonest case: one lock, still ours, with no
-- line. It stands before the shared parts, as defining them takes longer than this.
if #ARGV == 1 and redis.pcall('GET', KEYS[1]) == ARGV[1] and redis.call('EXISTS', KEYS[2]) == 0 then
  return redis.call('DEL', KEYS[1])
end

