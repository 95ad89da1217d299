--- Words for the daemon's times.
local M = {}

---@param seconds number
---@return string
function M.span(seconds)
  for _, unit in ipairs({ { 86400, 'd' }, { 3600, 'h' }, { 60, 'min' } }) do
    if seconds >= unit[1] then
      return ('%d %s'):format(seconds / unit[1], unit[2])
    end
  end
  return (seconds < 10 and '%.1f s' or '%d s'):format(seconds)
end

---@param time string In RFC 3339.
---@return string
function M.ago(time)
  local year, month, day, hour, min, sec = time:match('^(%d+)-(%d+)-(%d+)T(%d+):(%d+):(%d+)')
  local sign, hours, minutes = time:match('([+-])(%d%d):(%d%d)$')
  local offset = sign and (sign .. '60') * (hours * 60 + minutes) or 0
  -- Both are read as local standard time, which leaves their difference right.
  local now = os.time(os.date('!*t') --[[@as osdateparam]])
  local past = os.time({ year = year, month = month, day = day, hour = hour, min = min, sec = sec, isdst = false })
  local seconds = now - past + offset
  return seconds < 60 and 'just now' or M.span(seconds) .. ' ago'
end

return M
