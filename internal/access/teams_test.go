package access

import (
	"testing"

	"drover/internal/audit"
	"drover/internal/config"
)

func TestAChangeThatCannotBeAuditedIsNotMade(t *testing.T) {
	s := open(t, t.TempDir())
	_, err := s.db.Exec("DROP TABLE audit_log")
	succeed(t, err)
	_, _, err = s.CreateKey(t.Context(), config.Key{Name: "shop"})
	wantError(t, err, "audit_log")
	_, err = s.CreateTeam(t.Context(), &config.Team{Name: "retail"})
	wantError(t, err, "audit_log")
	if replica := replicaOf(t, s).Snapshot(); replica.HadKeys() || len(replica.Teams()) > 0 {
		t.Error("the change was committed")
	}
}

func TestOldAuditEntriesAreDeleted(t *testing.T) {
	s := open(t, t.TempDir())
	s.Audit.Record(t.Context(), audit.Change{Target: "old"})
	_, err := s.db.Exec("UPDATE audit_log SET changed_at = changed_at - $1", audit.Retention.Milliseconds()+1)
	succeed(t, err)
	s.Audit.Record(t.Context(), audit.Change{Target: "new\x00"})
	var targets int
	succeed(t, s.db.QueryRow("SELECT COUNT(*) FROM audit_log WHERE target LIKE 'new%' OR target = 'old'").Scan(&targets))
	if entries, err := s.Audit.Search(t.Context(), audit.Query{Target: "new\x00"}, 9); err != nil || len(entries) != 1 || targets != 1 {
		t.Errorf("%d rows, of which the new are %v (%v)", targets, entries, err)
	}
}

func TestAStaleReplicaNeitherDeletesATeamWithKeysNorJoinsADeletedOne(t *testing.T) {
	a := open(t, t.TempDir())
	_, err := a.CreateTeam(t.Context(), &config.Team{Name: "retail"})
	succeed(t, err)
	b := replicaOf(t, a)
	_, _, err = a.CreateKey(t.Context(), config.Key{Name: "shop", Team: "retail"})
	succeed(t, err)
	wantError(t, b.DeleteTeam(t.Context(), "retail"), `such as "shop"`)
	succeed(t, b.RevokeKey(t.Context(), "shop"))
	succeed(t, b.DeleteTeam(t.Context(), "retail"))
	_, _, err = a.CreateKey(t.Context(), config.Key{Name: "late", Team: "retail"})
	wantError(t, err, "not among the configuration's teams")
}

func TestPolicyGoesKeyTeamRouteFile(t *testing.T) {
	s := open(t, t.TempDir())
	succeed(t, reload(t, s, `
providers: [{name: up, type: compatible, base_url: "http://127.0.0.1:1"}]
models: [{name: m, provider: up}, {name: dear, provider: up}]
policy: {max_tool_rounds: 1, context: trim, tool_arguments: repair, structured_output: repair}
routes: [{name: auto, tiers: {simple: {models: [m]}}, policy: {max_tool_rounds: 2, context: refuse, tool_arguments: "off"}}]
teams: [{name: retail, models: [auto], policy: {max_tool_rounds: 3, context: summarize}}]
keys: [{name: shop, key: s1, team: retail, policy: {max_tool_rounds: 4, summary_model: dear}}]`))
	entry, _ := s.Snapshot().Lookup("s1")
	cfg := s.Snapshot().Config
	p := cfg.PolicyFor(entry.Key, cfg.Routes[0])
	if p.MaxToolRounds != 4 || p.Context != config.Summarize || p.ToolArguments != config.CheckOff || p.StructuredOutput != config.CheckRepair || p.SummaryModel != "" {
		t.Errorf("the policy is %+v", p)
	}
}
