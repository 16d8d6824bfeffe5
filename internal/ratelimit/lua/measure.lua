-- Brings each scope up to its limits and its period, and lists the levels that the reply carries.

---@param bucket Bucket
---@param size number
local function resize(bucket, size) -- As bucket.resize does.
  if size == bucket.size then return end
  local used = bucket.size - bucket.held
  if size < bucket.size then used = math.min(used, size * math.max(1, used / bucket.size)) end
  bucket.size, bucket.held = size, size
  take(bucket, math.floor(used + 0.5))
end

-- As tally.follow does. Periods are by the replicas' calendar, as the ledger's are, and never go back.
---@param s Scope
local function follow(s)
  local asked = s.asked
  if asked.period == '' or asked.period == s.period and asked.start <= s.start then return end
  s.seeded = s.seeded and asked.period == s.period
  s.born = asked.period == s.period and s.born or now
  s.period, s.start, s.spent = asked.period, asked.start, '0'
  redis.call('HSET', s.hash, 'period', s.period, 'start', whole(s.start), 'born', whole(s.born),
    'spent', s.spent, 'seeded', s.seeded and '1' or '0')
end

---@type {requests: string, tokens: string, inFlight: integer, reserved: string, reservedTokens: string, lastMinute: number, unseeded: boolean}[]
local levels = {}
for i, s in ipairs(scopes) do
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', s.leases, '-inf', whole(now))) do release(s, id) end
  resize(s.requests, s.asked.rpm)
  resize(s.tokens, s.asked.tpm)
  follow(s)
  local inFlight = redis.call('ZCARD', s.leases)
  -- An older gateway frees an expired lease without its tokens.
  if inFlight == 0 then s.reservedTokens = 0 end
  levels[i] = {
    requests = string.format('%.17g', s.requests.held), tokens = string.format('%.17g', s.tokens.held),
    inFlight = inFlight, reserved = whole(s.reserved), reservedTokens = whole(s.reservedTokens), lastMinute = 0,
    unseeded = s.asked.period ~= '' and not s.seeded,
  }
end

-- The last minute is a ring of 60 fields, each a second and its count.
---@param field string|false
---@param oldest number
---@return number
local function countSince(field, oldest)
  local at, count = string.match(field or '0 0', '(%d+) (%d+)')
  return tonumber(at) >= oldest and tonumber(count) or 0
end

---@param granted string|nil
---@return string[] reply What parseVerdict reads.
local function answer(granted)
  save()
  local reply = { granted or '' }
  for i, s in ipairs(scopes) do
    local at = levels[i]
    for _, value in ipairs({ at.requests, at.tokens, whole(at.inFlight), whole(at.lastMinute),
      whole(math.max(0, s.paused - now)), s.spent, at.reserved, at.unseeded and '1' or '0', at.reservedTokens }) do
      reply[#reply + 1] = value
    end
  end
  return reply
end
