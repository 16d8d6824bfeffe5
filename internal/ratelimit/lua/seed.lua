-- Adds the ledger's amount to a tally that lacks it.

local s, spent = scopes[1], ARGV[3]
if s.seeded or s.period ~= s.asked.period or s.asked.start > s.start then return 0 end
-- An amount from the period before comes from a replica whose clock is behind.
if s.asked.start == s.start then redis.call('HINCRBY', s.hash, 'spent', spent) end
redis.call('HSET', s.hash, 'seeded', '1')
return 1
