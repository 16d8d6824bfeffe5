-- Ends a call's leases and charges its use, once, whether or not the leases have expired.

local tokens, cost, ended = tonumber(ARGV[3]), ARGV[4], now - ARGV[5]

if redis.call('ZADD', settled, 'NX', whole(now), call) == 0 then return 0 end
redis.call('PEXPIRE', settled, whole(ACCOUNT_LIFE))

for _, s in ipairs(scopes) do
  -- Without a lease the tokens may never have been taken here, so none go back.
  if release(s, call) or tokens > s.asked.share then take(s.tokens, tokens - s.asked.share) end
  -- The call may be the first of a new period, if it was admitted during an outage.
  if s.period == s.asked.period and s.asked.start > s.start then
    s.start = s.asked.start
    redis.call('HSET', s.hash, 'start', whole(s.start), 'spent', '0')
  end
  -- A call that began under another kind of budget has a start that says nothing of this period.
  local current = s.period and (s.asked.start >= s.start or s.asked.period ~= '' and s.asked.period ~= s.period)
  -- A tally that is younger than the call's end has the cost from the ledger.
  if current and s.born <= ended then
    redis.call('HINCRBY', s.hash, 'spent', cost)
  end
end
save()
return 1
