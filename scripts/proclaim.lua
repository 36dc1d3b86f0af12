-- Records that a term has begun or ended, unless a later one is on record, and tells the
-- followers if that is news. With a term of 0 it only tells them to look.
--
-- KEYS  the lock, its leader's record
-- ARGV  the leader's value, its term, 1 if the term has ended, the followers' channel
local common = require('common')

local key, record_key = KEYS[1], KEYS[2]
local value, term, ended, channel = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

local LIFE = 61000 -- ms at the least, so that it outlasts the fencing mark that it explains

if term ~= '0' then
  local old = redis.call('GET', record_key) or ''
  local old_term, old_ended = string.match(old, '^(%d+):(%d):')
  if tonumber(old_term or 0) > tonumber(term) or (old_term == term and old_ended == '1') then
    return 1
  end
  local record = term .. ':' .. ended .. ':' .. value
  redis.call('SET', record_key, record, 'PX', common.int(math.max(redis.call('PTTL', key), LIFE)))
  if record == old then
    return 1
  end
end
-- Allowed to fail: an ACL may deny channels, and followers also poll.
redis.pcall('PUBLISH', channel, 'look')
return 1
