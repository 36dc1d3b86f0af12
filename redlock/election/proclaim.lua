-- Records that a term has begun or ended, unless a later one is on record, and tells the
-- followers if that is news.
--
-- KEYS  the lock, its leader's record: '<term>:<1 if it has ended>:<the leader's value>'
-- ARGV  the leader's value, its term, 1 if the term has ended, the followers' channel, their message
local common = require('common')

local key, record_key = KEYS[1], KEYS[2]
local value, term, ended = ARGV[1], ARGV[2], ARGV[3]

local LIFE = 61000 -- ms at the least. Released followers need it to outlast the fencing mark

local old = redis.call('GET', record_key) or ''
local old_term, old_ended = string.match(old, '^(%d+):(%d):')
if tonumber(old_term or 0) > tonumber(term) or (old_term == term and old_ended == '1') then
  return 1
end
local record = term .. ':' .. ended .. ':' .. value
redis.call('SET', record_key, record, 'PX', common.int(math.max(redis.call('PTTL', key), LIFE)))
if record ~= old then
  redis.pcall('PUBLISH', ARGV[4], ARGV[5]) -- allowed to fail: an ACL may deny channels, and followers also poll
end
return 1
