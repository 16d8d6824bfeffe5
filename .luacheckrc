std = 'lua51'
read_globals = { 'redis', 'KEYS', 'ARGV' }
max_comment_line_length = false

-- scripts.go joins scope.lua, and for some measure.lua, in front of each script, which so sees their locals.
local dir = 'internal/ratelimit/lua/'
local fromScope = { 'settled', 'call', 'second', 'now', 'ACCOUNT_LIFE', 'whole', 'take', 'hold', 'release', 'save' }

for _, name in ipairs({ 'admit', 'pause', 'read', 'renew', 'seed', 'settle' }) do
  files[dir .. name .. '.lua'] = { read_globals = fromScope, globals = { 'scopes' } }
end
for _, name in ipairs({ 'admit', 'read' }) do
  files[dir .. name .. '.lua'].globals = { 'scopes', 'levels', 'countSince', 'answer' }
end
files[dir .. 'scope.lua'] = { ignore = { '211/settled', '211/hold', '211/release', '211/save' } }
files[dir .. 'measure.lua'] = { read_globals = fromScope, globals = { 'scopes' }, ignore = { '211/countSince', '211/answer' } }
