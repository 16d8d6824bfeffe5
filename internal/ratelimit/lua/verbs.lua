-- What a step can do. Each verb is safe to repeat, and step.go says what their values are.

-- How a step that asks is answered. step.go has the same numbers.
local REFUSED, UNDECIDED, TAKEN, IN_DOUBT = 0, 1, 2, 3

---@type table<string, fun(step: Step, ...: number)>
local verbs = {}
---@type string[] What unpackReply reads: for each step that asks, its outcome and grant, and then its scopes' levels.
local reply = {}
---@type table<string, boolean>, string[] The batch's calls that have ended, and ZADD's arguments for those that end now.
local settled, newlySettled = {}, {}

---@param outcome integer
---@param granted number
local function answer(outcome, granted) reply[#reply + 1] = struct.pack('<dd', outcome, granted) end

-- This is all that a call needs to hear of a scope that has room for it.
---@param s Scope
local function reportBuckets(s) reply[#reply + 1] = struct.pack('<dd', s.requests.held, s.tokens.held) end

---@param l Limits
---@param lastMinute number
local function report(l, lastMinute)
  local s = l.scope
  reportBuckets(s)
  reply[#reply + 1] = struct.pack('<dddddddd', s.reservedTokens, s.inFlight, lastMinute, s.paused - now,
    s.dollars, s.nanos, s.reserved, (l.period == '' or s.seeded) and 0 or 1)
end

-- Reports the scopes' levels, and takes nothing.
function verbs.read(step)
  local ring = {}
  for i = 1, 59 do ring[i] = 'second:' .. whole((second - i) % 60) end
  answer(REFUSED, 0)
  for _, l in ipairs(step.limits) do
    follow(l)
    local lastMinute = l.scope.thisSecond
    for _, field in ipairs(redis.call('HMGET', l.scope.hash, unpack(ring))) do
      if field then lastMinute = lastMinute + countSince(field, second - 59) end
    end
    report(l, lastMinute)
  end
end

---@param step Step
---@param full number
---@param reduced number
---@param least number
---@param patient number 1 to hear if calls in doubt stand between this one and a better answer.
---@return integer outcome, number|nil granted
local function judge(step, full, reduced, least, patient)
  local granted = fits(step, full, reduced, least)
  if granted ~= full and patient == 1 and granted ~= fits(step, full, reduced, least, ifAborted) then
    return UNDECIDED
  end
  if not granted then return REFUSED end
  local doubtful = step.verb == 'prepare' and fits(step, full, full, full, ifCrowded) ~= full
  return doubtful and IN_DOUBT or TAKEN, granted
end

-- Takes all that a call needs, or nothing.
function verbs.admit(step, ...)
  local limits = step.limits
  for i = 1, #limits do follow(limits[i]) end
  -- A copy that comes late, or twice, takes nothing.
  local earlier = limits[1].scope.grants[step.grantField]
  local outcome, granted = earlier and IN_DOUBT or REFUSED, earlier
  if not earlier and not settled[step.id] then outcome, granted = judge(step, ...) end
  answer(outcome, granted or 0)
  for i = 1, #limits do
    local l = limits[i]
    local s, share = l.scope, shareOf(step, l)
    if granted then reportBuckets(s) else report(l, 0) end
    if granted and not earlier then
      take(s.requests, l.requests)
      take(s.tokens, share)
      hold(step, l, granted)
      s.thisSecond, s.counted = s.thisSecond + l.requests, true
      if outcome == IN_DOUBT then
        s.prepared = s.prepared or {}
        s.prepared[step.id] = { at = now, requests = l.requests, tokens = share, money = granted }
      end
    end
  end
end

-- As admit, for a call that needs other partitions too. Near a limit it is in doubt until it is renewed or aborted.
verbs.prepare = verbs.admit

-- Extends a running call's leases, or restores them if Redis has lost or never had them.
function verbs.renew(step, granted)
  if settled[step.id] then return end
  for _, l in ipairs(step.limits) do
    hold(step, l, granted)
    if l.scope.prepared then l.scope.prepared[step.id] = nil end
  end
end

---@param step Step
---@return boolean first Whether the call had not ended before.
local function finish(step)
  if settled[step.id] then return false end
  settled[step.id] = true
  push(newlySettled, whole(now), step.id)
  return true
end

-- Takes calls off the count: this second's, or the one before's if the clock has just moved on.
---@param s Scope
---@param requests number
local function uncount(s, requests)
  if s.thisSecond >= requests then
    s.thisSecond, s.counted = s.thisSecond - requests, true
    return
  end
  local field = 'second:' .. whole((second - 1) % 60)
  local count = countSince(redis.call('HGET', s.hash, field), second - 1)
  redis.call('HSET', s.hash, field, whole(second - 1) .. ' ' .. whole(max(0, count - requests)))
end

-- Gives back all that a prepared call took.
function verbs.abort(step)
  if not finish(step) then return end
  for _, l in ipairs(step.limits) do
    local s = l.scope
    if release(step, l) then
      take(s.requests, -l.requests)
      take(s.tokens, -shareOf(step, l))
      uncount(s, l.requests)
    end
  end
end

-- Ends a call's leases and charges its use, once, whether or not the leases have expired.
function verbs.settle(step, dollars, nanos, tokens, age)
  if not finish(step) then return end
  for i = 1, #step.limits do
    local l = step.limits[i]
    local s, share = l.scope, shareOf(step, l)
    -- Without a lease the tokens may never have been taken here, so none go back.
    if release(step, l) or tokens > share then take(s.tokens, tokens - share) end
    if s.period then
      -- The call may be the first of a new period, if it was admitted during an outage.
      if s.period == l.period and l.start > s.start then beginPeriod(s, l.start) end
      -- A call that began under another kind of budget has a start that says nothing of this period.
      local current = l.period == '' and step.made >= s.start
        or l.period ~= '' and (l.start >= s.start or l.period ~= s.period)
      -- A tally that is younger than the call's end has the cost from the ledger.
      if current and s.born <= now - age then charge(s, dollars, nanos) end
    end
  end
end

-- Adds the ledger's amount to a tally that lacks it.
function verbs.seed(step, dollars, nanos)
  local l = step.limits[1]
  local s = l.scope
  if s.seeded or s.period ~= l.period or l.start > s.start then return end
  -- An amount from the period before comes from a replica whose clock is behind.
  if l.start == s.start then charge(s, dollars, nanos) end
  s.seeded = true
  push(s.set, 'seeded', '1')
end

-- Admits nobody to a scope for a while. It never shortens a pause.
function verbs.pause(step, length)
  local s = step.limits[1].scope
  s.paused = max(s.paused, now + length)
  push(s.set, 'paused', whole(s.paused))
end
