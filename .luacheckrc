std = 'lua51'
read_globals = { 'redis', 'cmsgpack', 'struct', 'KEYS', 'ARGV' }
max_comment_line_length = false

-- script.go joins these files in this order, so each sees the locals that those before it share.
local joined = {
  { 'scope', { 'lease', 'second', 'now', 'DOLLAR', 'ACCOUNT_LIFE', 'min', 'max', 'floor', 'whole', 'push', 'take', 'countSince', 'newScope', 'load', 'save' } },
  { 'rules', { 'beginPeriod', 'follow', 'charge', 'shareOf', 'ifAborted', 'ifCrowded', 'fits', 'hold', 'release' } },
  { 'verbs', { 'verbs', 'reply', 'settled', 'newlySettled' } },
  { 'batch', {} },
}
local seen = {}
for _, part in ipairs(joined) do
  local options = { globals = {}, ignore = {} }
  for i, name in ipairs(seen) do options.globals[i] = name end
  for i, name in ipairs(part[2]) do
    options.ignore[i], seen[#seen + 1] = '2[14]1/' .. name, name
  end
  files['internal/ratelimit/lua/' .. part[1] .. '.lua'] = options
end
