-- Takes all that a claim needs, or nothing. The rule is that of Claim.fits, and must agree with it.

local full, reduced, least = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local SLACK = 1e-6

---@param money string
---@return number dollars, number nanos
local function split(money) return tonumber(string.sub(money, 1, -10)) or 0, tonumber(string.sub(money, -9)) end

-- Subtracting dollars and nanos apart keeps the last cents of a huge budget exact.
---@param s Scope
---@return number
local function freeMoney(s)
  if s.asked.period == '' then return math.huge end
  local dollars, nanos = split(s.asked.usd)
  local spentDollars, spentNanos = split(s.spent)
  return math.max(0, (dollars - spentDollars) * 1e9 + (nanos - spentNanos) - s.reserved)
end

---@param bucket Bucket
---@param n number
---@return boolean
local function lacks(bucket, n) return bucket.size > 0 and n - bucket.held > SLACK end

-- A copy that comes late, or twice, takes nothing.
if redis.call('ZSCORE', settled, call) then return answer(nil) end
local earlier = redis.call('HGET', scopes[1].hash, 'call:' .. call)
if earlier then return answer(earlier) end

local leastFree = math.huge
for i, s in ipairs(scopes) do
  local asked, free = s.asked, freeMoney(s)
  if levels[i].unseeded or s.paused > now
      or free < reduced and (s.reserved > 0 or free < math.max(least, 1))
      or asked.concurrency > 0 and levels[i].inFlight >= asked.concurrency
      or lacks(s.requests, asked.requests) or lacks(s.tokens, asked.share) then
    return answer(nil)
  end
  leastFree = math.min(leastFree, free)
end

local granted = whole(full <= leastFree and full or math.min(reduced, leastFree))
for _, s in ipairs(scopes) do
  take(s.requests, s.asked.requests)
  take(s.tokens, s.asked.share)
  hold(s, granted)
  if s.asked.requests > 0 then
    local field = 'second:' .. second % 60
    local count = countSince(redis.call('HGET', s.hash, field), second)
    redis.call('HSET', s.hash, field, whole(second) .. ' ' .. whole(count + 1))
  end
end
return answer(granted)
