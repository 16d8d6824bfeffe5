-- Runs a batch of steps on one partition, in order.
--
-- KEYS: the replica's settled calls, then for each scope its hash and its leases.
-- ARGV: the length of a lease, then the limits and the steps, as script.go packs them.

---@type Scope[]
local scopes = {}
for i = 1, (#KEYS - 1) / 2 do scopes[i] = newScope(KEYS[2 * i], KEYS[2 * i + 1]) end

---@param packed string
---@return Limits[]
local function unpackLimits(packed)
  local list, at = {}, 1
  while at <= #packed do
    local scope, rpm, tpm, concurrency, requests, dollars, nanos, start, period
    scope, rpm, tpm, concurrency, requests, dollars, nanos, start, period, at = struct.unpack('<Hddddddds', packed, at)
    list[#list + 1] = {
      scope = scopes[scope], rpm = rpm, tpm = tpm, concurrency = concurrency, requests = requests,
      dollars = dollars, nanos = nanos, start = start, period = period,
    }
  end
  return list
end

local allLimits = unpackLimits(ARGV[2])
---@type table<string, Limits[]> Calls by one key to one model share a list.
local lists = {}

---@param numbers string Two bytes for each.
---@return Limits[]
local function listOf(numbers)
  local list = {}
  for i = 1, #numbers / 2 do list[i] = allLimits[struct.unpack('<H', numbers, 2 * i - 1)] end
  lists[numbers] = list
  return list
end

-- It also notes which fields each scope must load.
---@param packed string
---@return Step[] steps, string[] ids
local function unpackSteps(packed)
  local steps, ids, at = {}, {}, 1
  while at <= #packed do
    local verb, id, made, tokens, a, b, c, d, numbers, after = struct.unpack('<ssddddddHc0', packed, at)
    local limits, grantField = lists[numbers] or listOf(numbers), 'call:' .. id
    -- One scope is enough to tell that an admission is a copy.
    for i = 1, verb == 'admit' and 1 or #limits do
      local wanted = limits[i].scope.wanted
      wanted[#wanted + 1] = grantField
    end
    steps[#steps + 1] = {
      a, b, c, d, verb = verb, limits = limits, id = id, grantField = grantField, shareField = 'share:' .. id,
      made = made, tokens = tokens,
    }
    ids[#steps], at = id, after
  end
  return steps, ids
end

local steps, ids = unpackSteps(ARGV[3])
for i, score in ipairs(redis.call('ZMSCORE', KEYS[1], unpack(ids))) do
  if score then settled[ids[i]] = true end
end
for _, s in ipairs(scopes) do load(s) end
for _, step in ipairs(steps) do verbs[step.verb](step, unpack(step)) end
for _, s in ipairs(scopes) do save(s) end
if newlySettled[1] then
  redis.call('ZADD', KEYS[1], unpack(newlySettled))
  redis.call('PEXPIRE', KEYS[1], whole(ACCOUNT_LIFE))
end
return table.concat(reply)
