-- A record that is the whole of a key: its version and, after a space, any note.
local common = require('common')

-- Returns the version, the note and the ms that it has left, or 0 if there is none.
local function read(key)
  local version, note = string.match(redis.call('GET', key) or '', '^(%d+) ?(.*)')
  if not version then
    return 0, '', 0
  end
  return tonumber(version), note, redis.call('PTTL', key)
end

-- Stores a version for life ms, unless the key has a higher one, and returns what the key then has.
-- It writes for any version but 0, as only then do replicas have anything to acknowledge.
local function merge(key, version, note, life)
  local stored, stored_note, left = read(key)
  if version == 0 then
    return stored, stored_note, left
  elseif version > stored then
    stored, stored_note, left = version, note, life
  elseif version == stored then
    left = math.max(left, life)
  end
  redis.call('SET', key, common.int(stored) .. (stored_note == '' and '' or ' ' .. stored_note), 'PX', common.int(math.max(left, 1)))
  return stored, stored_note, left
end

return {read = read, merge = merge}
