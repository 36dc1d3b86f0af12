-- Reads or stores a record.
--
-- KEYS   the record
-- ARGV   version or 0 to read, note, life in ms
-- Reply  {1, the version that the node now has, its note, its ms left}
local record = require('record')

return {1, record.merge(KEYS[1], tonumber(ARGV[1]), ARGV[2], tonumber(ARGV[3]))}
