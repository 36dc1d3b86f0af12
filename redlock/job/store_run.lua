-- Stores the start or the end of a job's run. The history is a sorted set of the
-- latest runs, scored by their order.
--
-- KEYS   the history
-- ARGV   the entry, its score, the entry that it replaces or '', how many to keep, for how many ms
-- Reply  {1, the score that the entry got}
local common = require('common')

local history, entry, score, replaced = KEYS[1], ARGV[1], tonumber(ARGV[2]), ARGV[3]

-- A new run goes after all others, even if its runner's clock is behind theirs.
if replaced == '' then
  local last = redis.call('ZREVRANGE', history, 0, 0, 'WITHSCORES')
  if last[1] then
    score = math.max(score, tonumber(last[2]) + (last[1] == entry and 0 or 1))
  end
else
  redis.call('ZREM', history, replaced)
end
redis.call('ZADD', history, common.int(score), entry)
redis.call('PEXPIRE', history, common.int(math.max(tonumber(ARGV[5]), redis.call('PTTL', history))))
redis.call('ZREMRANGEBYRANK', history, 0, -tonumber(ARGV[4]) - 1)
return {1, score}
