-- Whether a hold that is not there can be put back. Its holder goes before the line, but
-- never takes another's hold, or a rest: the call may be late, and that a later holder's.
local function has_room(current, value, group)
  if is_free(current) then
    return rest_left((read_turn(current))) == 0
  end
  return current == GROUP .. group and not slot_is_taken(value)
end

