-- A scope's state, which a batch loads once, changes in memory, and saves once.
-- Its fields are those of the first release, whose replicas can so share it.
-- Times are in milliseconds, and money is in nano-dollars.

local lease = tonumber(ARGV[1])
local clock = redis.call('TIME')
local second = tonumber(clock[1])
local now = second * 1000 + math.floor(clock[2] / 1000)

local MINUTE, DOLLAR = 60000, 1e9
local IDLE_LIFE, ACCOUNT_LIFE, LONGEST_REFILL = 10 * MINUTE, 7 * 1440 * MINUTE, 365 * 1440 * MINUTE
-- Redis keeps a small hash as a list, and searches it from the start. A long value makes it a hash table.
local BUSY, PADDING = 8, string.rep(' ', 65)
local min, max, floor = math.min, math.max, math.floor

---@class Bucket
---@field size number A minute's worth. Zero is no limit.
---@field held number A debt is negative.

---@class Prepared What a call has taken here, while it asks other partitions for the rest.
---@field at number
---@field requests number
---@field tokens number
---@field money number

---@class Scope
---@field hash string
---@field leases string The calls in flight, scored by their expiry.
---@field wanted string[] The fields of the batch's calls, to be loaded.
---@field grants table<string, number|nil> What those calls have reserved, by their field.
---@field prepared table<string, Prepared>|false By the call's id.
---@field requests Bucket
---@field tokens Bucket
---@field paused number When the pause ends.
---@field inFlight integer
---@field reserved number
---@field reservedTokens number
---@field thisSecond integer The calls admitted in this second.
---@field counted boolean Whether the batch has changed that.
---@field period string|false The tally's period, if there is a tally.
---@field start number|nil When that period began.
---@field born number|nil When the tally began to count.
---@field dollars number The spend is in two parts, since a Lua number is exact only to 9 million dollars.
---@field nanos number
---@field seeded boolean
---@field set string[] What saving passes to HSET,
---@field unset string[] to HDEL,
---@field leased string[] to ZADD,
---@field ended string[] and to ZREM.

---@type table<number, string> Formatting is slow, and a batch's numbers repeat.
local formatted = { [0] = '0' }

---@param n number
---@return string
local function whole(n)
  local text = formatted[n] or string.format('%.0f', n)
  formatted[n] = text
  return text
end

---@param list string[]
---@param first string
---@param other string|number|nil
local function push(list, first, other)
  local n = #list
  list[n + 1], list[n + 2] = first, other
end

---@param command string
---@param key string
---@param args string[]
local function callWithAny(command, key, args)
  if args[1] then redis.call(command, key, unpack(args)) end
end

---@param bucket Bucket
---@param n number Taken whether or not it is there. A negative n is a refund.
local function take(bucket, n)
  if bucket.size > 0 then
    local held = bucket.held - n
    bucket.held = held < bucket.size and held or bucket.size
  end
end

---@param size string|false
---@param held string|false
---@param elapsed number
---@return Bucket
local function refilled(size, held, elapsed)
  local bucket = { size = tonumber(size) or 0, held = tonumber(held) or 0 }
  take(bucket, -elapsed * bucket.size / MINUTE)
  return bucket
end

---@param bucket Bucket
---@return number
local function untilFull(bucket)
  if bucket.size == 0 then return 0 end
  return min(LONGEST_REFILL, (bucket.size - bucket.held) / bucket.size * MINUTE)
end

-- The last minute is a ring of 60 fields, each a second and its count.
local ringField = 'second:' .. whole(second % 60)

---@param field string|false
---@param oldest number
---@return number
local function countSince(field, oldest)
  local at, count = string.match(field or '0 0', '(%d+) (%d+)')
  return tonumber(at) >= oldest and tonumber(count) or 0
end

-- Every field is there from the start, since growing a table is slow.
---@param hash string
---@param leases string
---@return Scope
local function newScope(hash, leases)
  return {
    hash = hash, leases = leases, wanted = {}, grants = {}, prepared = false, requests = false, tokens = false,
    paused = 0, inFlight = 0, reserved = 0, reservedTokens = 0, thisSecond = 0, counted = false,
    period = false, start = 0, born = 0, dollars = 0, nanos = 0, seeded = false,
    set = {}, unset = {}, leased = {}, ended = {},
  }
end

---@param s Scope
local function dropExpiredLeases(s)
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', s.leases, '-inf', whole(now))) do
    local granted, share = unpack(redis.call('HMGET', s.hash, 'call:' .. id, 'share:' .. id))
    redis.call('ZREM', s.leases, id)
    redis.call('HDEL', s.hash, 'call:' .. id, 'share:' .. id)
    s.reserved, s.reservedTokens = s.reserved - (granted or 0), max(0, s.reservedTokens - (share or 0))
    s.grants['call:' .. id] = nil
    if s.prepared then s.prepared[id] = nil end
  end
end

---@param s Scope
local function load(s)
  local f = redis.call('HMGET', s.hash, 'at', 'rpm', 'requests', 'tpm', 'tokens', 'paused', 'reserved',
    'reserved_tokens', 'period', 'start', 'born', 'spent', 'seeded', 'prepared', ringField, unpack(s.wanted))
  local elapsed, spent = max(0, now - (f[1] or now)), f[12] or '0'
  s.requests, s.tokens = refilled(f[2], f[3], elapsed), refilled(f[4], f[5], elapsed)
  s.paused, s.reserved, s.reservedTokens = tonumber(f[6]) or 0, tonumber(f[7]) or 0, tonumber(f[8]) or 0
  s.period, s.start, s.born, s.seeded = f[9], tonumber(f[10]), tonumber(f[11]), f[13] == '1'
  s.dollars, s.nanos = tonumber(string.sub(spent, 1, -10)) or 0, tonumber(string.sub(spent, -9))
  s.prepared, s.thisSecond = f[14] and cmsgpack.unpack(f[14]), countSince(f[15], second)
  for i, field in ipairs(s.wanted) do s.grants[field] = f[15 + i] and tonumber(f[15 + i]) or nil end
  dropExpiredLeases(s)
  s.inFlight = redis.call('ZCARD', s.leases)
  -- The first release frees an expired lease without its tokens.
  if s.inFlight == 0 then s.reservedTokens = 0 end
end

-- A scope outlives its leases, its pause and its debts, so that its expiry never loosens a limit.
---@param s Scope
local function save(s)
  local set = s.set
  push(set, 'at', whole(now))
  push(set, 'reserved', whole(s.reserved))
  push(set, 'reserved_tokens', whole(s.reservedTokens))
  if s.requests.size > 0 then push(set, 'requests', s.requests.held) end
  if s.tokens.size > 0 then push(set, 'tokens', s.tokens.held) end
  if s.period then
    push(set, 'spent', s.dollars > 0 and string.format('%.0f%09d', s.dollars, s.nanos) or whole(s.nanos))
  end
  if s.prepared then push(set, 'prepared', cmsgpack.pack(s.prepared)) end
  if s.counted then push(set, ringField, clock[1] .. ' ' .. whole(s.thisSecond)) end
  if s.inFlight > BUSY then push(set, 'padding', PADDING) end

  -- Removals come last, since a call that has ended never takes a lease again.
  redis.call('HSET', s.hash, unpack(set))
  callWithAny('HDEL', s.hash, s.unset)
  callWithAny('ZADD', s.leases, s.leased)
  callWithAny('ZREM', s.leases, s.ended)
  if s.leased[1] then redis.call('PEXPIRE', s.leases, whole(ACCOUNT_LIFE)) end
  local life = max(lease, s.paused - now, untilFull(s.requests), untilFull(s.tokens))
  redis.call('PEXPIRE', s.hash, whole(life + (s.period and ACCOUNT_LIFE or IDLE_LIFE)))
end
