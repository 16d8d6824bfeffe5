-- The start of every script: the arguments, and a scope's state.
--
-- KEYS: the replica's settled calls, then for each scope its hash and its leases.
-- ARGV: a call's id, the lease, three values of the script's own, then eight for each scope.
-- A scope's start is that of its budget's period, or without a budget the call's own.
-- Times are in milliseconds, and money is in nano-dollars.

local settled, call, lease = KEYS[1], ARGV[1], tonumber(ARGV[2])
local clock = redis.call('TIME')
local second = tonumber(clock[1])
local now = second * 1000 + math.floor(clock[2] / 1000)

local MINUTE = 60000
local IDLE_LIFE, ACCOUNT_LIFE, LONGEST_REFILL = 10 * MINUTE, 7 * 1440 * MINUTE, 365 * 1440 * MINUTE

---@class Bucket
---@field size number A minute's worth. Zero is no limit.
---@field held number A debt is negative.

---@class Scope
---@field hash string
---@field leases string The calls in flight, scored by their expiry.
---@field asked {rpm: number, tpm: number, concurrency: number, requests: number, share: number, usd: string, period: string, start: number}
---@field requests Bucket
---@field tokens Bucket
---@field paused number When the pause ends.
---@field reserved number
---@field reservedTokens number
---@field period string|false The tally's period, if there is a tally.
---@field start number|nil When that period began.
---@field born number|nil When the tally began to count.
---@field spent string Only Redis adds to it, since a Lua number is exact only to 9 million dollars.
---@field seeded boolean

---@param n number
---@return string
local function whole(n) return string.format('%.0f', n) end

---@param bucket Bucket
---@param n number Taken whether or not it is there. A negative n is a refund.
local function take(bucket, n)
  if bucket.size > 0 then bucket.held = math.min(bucket.size, bucket.held - n) end
end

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
  return math.min(LONGEST_REFILL, (bucket.size - bucket.held) / bucket.size * MINUTE)
end

---@param s Scope
---@param granted string
local function hold(s, granted)
  redis.call('ZADD', s.leases, whole(now + lease), call)
  redis.call('PEXPIRE', s.leases, whole(ACCOUNT_LIFE))
  s.reserved = s.reserved + redis.call('HSETNX', s.hash, 'call:' .. call, granted) * granted
  if s.asked.share > 0 then
    s.reservedTokens = s.reservedTokens + redis.call('HSETNX', s.hash, 'share:' .. call, s.asked.share) * s.asked.share
  end
end

---@param s Scope
---@param id string
---@return boolean held Whether the call had a lease.
local function release(s, id)
  local granted, share = unpack(redis.call('HMGET', s.hash, 'call:' .. id, 'share:' .. id))
  redis.call('ZREM', s.leases, id)
  if not granted then return false end
  redis.call('HDEL', s.hash, 'call:' .. id, 'share:' .. id)
  s.reserved = s.reserved - granted
  s.reservedTokens = math.max(0, s.reservedTokens - (share or 0))
  return true
end

---@param i integer
---@return Scope
local function open(i)
  local hash, arg = KEYS[2 * i], 5 + 8 * (i - 1)
  local f = redis.call('HMGET', hash,
    'at', 'rpm', 'requests', 'tpm', 'tokens', 'paused', 'reserved', 'period', 'start', 'born', 'spent', 'seeded',
    'reserved_tokens')
  local elapsed = math.max(0, now - (f[1] or now))
  return {
    hash = hash, leases = KEYS[2 * i + 1],
    asked = {
      rpm = tonumber(ARGV[arg + 1]), tpm = tonumber(ARGV[arg + 2]), concurrency = tonumber(ARGV[arg + 3]),
      requests = tonumber(ARGV[arg + 4]), share = tonumber(ARGV[arg + 5]),
      usd = ARGV[arg + 6], period = ARGV[arg + 7], start = tonumber(ARGV[arg + 8]),
    },
    requests = refilled(f[2], f[3], elapsed), tokens = refilled(f[4], f[5], elapsed),
    paused = tonumber(f[6]) or 0, reserved = tonumber(f[7]) or 0, reservedTokens = tonumber(f[13]) or 0,
    period = f[8], start = tonumber(f[9]), born = tonumber(f[10]), spent = f[11] or '0', seeded = f[12] == '1',
  }
end

---@type Scope[]
local scopes = {}
for i = 1, (#KEYS - 1) / 2 do scopes[i] = open(i) end

-- A scope outlives its leases, its pause and its debts, so that its expiry never loosens a limit.
local function save()
  for _, s in ipairs(scopes) do
    redis.call('HSET', s.hash, 'at', whole(now), 'rpm', s.requests.size, 'requests', s.requests.held,
      'tpm', s.tokens.size, 'tokens', s.tokens.held, 'paused', whole(s.paused), 'reserved', whole(s.reserved),
      'reserved_tokens', s.reservedTokens)
    local life = math.max(lease, s.paused - now, untilFull(s.requests), untilFull(s.tokens))
    redis.call('PEXPIRE', s.hash, whole(life + (s.period and ACCOUNT_LIFE or IDLE_LIFE)))
  end
end
