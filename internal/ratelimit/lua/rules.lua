-- The rules of a scope. They are those of the local store, and must agree with it.

---@class Limits A scope, as a call sees it. Two calls differ across a reload.
---@field scope Scope
---@field rpm number
---@field tpm number
---@field concurrency number
---@field requests number How many the call takes.
---@field dollars number The budget.
---@field nanos number
---@field period string Empty without a budget.
---@field start number When the call's period began.

---@class Step: number[] The verb's values.
---@field verb string
---@field limits Limits[] One for each of the call's scopes in this partition.
---@field id string The call's.
---@field grantField string
---@field shareField string
---@field made number When the call began.
---@field tokens number The call's estimate.

local SLACK = 1e-6
-- A call that was prepared longer ago has lost its replica, and is not waited for.
local LONGEST_DOUBT = 1000
-- A scope with room for so many more calls like it will refuse nobody on account of a prepared one.
local AMPLE = 64

local expiry = whole(now + lease)

-- As bucket.resize does.
---@param s Scope
---@param field string
---@param bucket Bucket
---@param size number
local function resize(s, field, bucket, size)
  local used = bucket.size - bucket.held
  if bucket.size == 0 then used = 0 end
  if size < bucket.size then used = min(used, size * max(1, used / bucket.size)) end
  bucket.size, bucket.held = size, size
  take(bucket, floor(used + 0.5))
  push(s.set, field, whole(size))
end

---@param s Scope
---@param start number
local function beginPeriod(s, start)
  s.start, s.dollars, s.nanos = start, 0, 0
  push(s.set, 'start', whole(start))
end

-- Brings a scope up to its limits and its period, as tally.follow does.
-- Periods are by the replicas' calendar, as the ledger's are, and never go back.
---@param l Limits
local function follow(l)
  local s = l.scope
  if l.rpm ~= s.requests.size then resize(s, 'rpm', s.requests, l.rpm) end
  if l.tpm ~= s.tokens.size then resize(s, 'tpm', s.tokens, l.tpm) end
  if l.period == '' then return end
  if l.period ~= s.period then
    s.period, s.born, s.seeded = l.period, now, false
    push(s.set, 'period', s.period)
    push(s.set, 'born', whole(now))
    push(s.set, 'seeded', '0')
    beginPeriod(s, l.start)
  elseif l.start > s.start then
    beginPeriod(s, l.start)
  end
end

---@param s Scope
---@param dollars number
---@param nanos number
local function charge(s, dollars, nanos)
  nanos = s.nanos + nanos
  s.dollars, s.nanos = s.dollars + dollars + floor(nanos / DOLLAR), nanos % DOLLAR
end

---@param step Step
---@param l Limits
---@return number
local function shareOf(step, l) return step.tokens < l.tpm and step.tokens or l.tpm end

---@alias Supposition fun(l: Limits, step: Step, full: number): number, number, number, number The slots, requests, tokens and money to add to what is free.

-- Supposes that the calls in doubt give back what they took.
---@type Supposition
local function ifAborted(l)
  local slots, requests, tokens, money = 0, 0, 0, 0
  for _, p in pairs(l.scope.prepared or {}) do
    if now - p.at < LONGEST_DOUBT then
      slots, requests, tokens, money = slots + 1, requests + p.requests, tokens + p.tokens, money + p.money
    end
  end
  return slots, requests, tokens, money
end

-- Supposes that many calls like this one come first.
---@type Supposition
local function ifCrowded(l, step, full) return -AMPLE, -AMPLE, -AMPLE * shareOf(step, l), -AMPLE * full end

-- As Claim.fits does.
---@param step Step
---@param full number
---@param reduced number
---@param least number
---@param suppose Supposition|nil
---@return number|nil granted
local function fits(step, full, reduced, least, suppose)
  local limits, leastFree = step.limits, math.huge
  for i = 1, #limits do
    local l, slots, requests, tokens, money = limits[i], 0, 0, 0, 0
    local s = l.scope
    if suppose then slots, requests, tokens, money = suppose(l, step, full) end
    if s.paused > now or l.concurrency > 0 and s.inFlight - slots >= l.concurrency
        or l.rpm > 0 and l.requests - s.requests.held - requests > SLACK
        or l.tpm > 0 and shareOf(step, l) - s.tokens.held - tokens > SLACK then
      return nil
    end
    if l.period ~= '' then
      -- Subtracting dollars and nanos apart keeps the last cents of a huge budget exact.
      local reserved = s.reserved - money
      local free = max(0, (l.dollars - s.dollars) * DOLLAR + (l.nanos - s.nanos) - reserved)
      if not s.seeded or free < reduced and (reserved > 0 or free < max(least, 1)) then return nil end
      leastFree = min(leastFree, free)
    end
  end
  return full <= leastFree and full or min(reduced, leastFree)
end

-- Gives a call a lease, or extends the one that it has.
---@param step Step
---@param l Limits
---@param granted number
local function hold(step, l, granted)
  local s = l.scope
  local before, share = s.grants[step.grantField], shareOf(step, l)
  push(s.leased, expiry, step.id)
  if granted == before then return end
  s.grants[step.grantField], s.reserved = granted, s.reserved + granted - (before or 0)
  push(s.set, step.grantField, whole(granted))
  if before then return end
  s.inFlight, s.reservedTokens = s.inFlight + 1, s.reservedTokens + share
  if share > 0 then push(s.set, step.shareField, whole(share)) end
end

---@param step Step
---@param l Limits
---@return boolean held Whether the call had a lease.
local function release(step, l)
  local s = l.scope
  local granted, share = s.grants[step.grantField], shareOf(step, l)
  push(s.ended, step.id)
  if not granted then return false end
  push(s.unset, step.grantField, share > 0 and step.shareField or nil)
  s.grants[step.grantField], s.reserved = nil, s.reserved - granted
  s.inFlight, s.reservedTokens = s.inFlight - 1, max(0, s.reservedTokens - share)
  if s.prepared then s.prepared[step.id] = nil end
  return true
end
