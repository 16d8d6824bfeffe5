-- Extends a running call's leases, or restores them if Redis has lost or never had them.

if redis.call('ZSCORE', settled, call) then return 0 end
for _, s in ipairs(scopes) do hold(s, ARGV[3]) end
save()
return 1
