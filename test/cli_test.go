package test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/harness"
	"drover/test/testservers"
)

// shell runs the gateway's commands in a directory.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

// printed is what a command wrote.
type printed struct {
	t        *testing.T
	out, err string
}

func (s shell) run(status int, args ...string) printed {
	s.t.Helper()
	var stdout, stderr strings.Builder
	cmd := harness.Command(s.dir, s.env, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("gateway %s: %v, want status %d:\n%s%s", args, err, status, &stdout, &stderr)
	}
	return printed{s.t, stdout.String(), stderr.String()}
}

// configured runs a command on gateway.yaml.
func (s shell) configured(status int, args ...string) printed {
	s.t.Helper()
	return s.run(status, append(args, "--config", "gateway.yaml")...)
}

func (s shell) write(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// says looks for texts in both streams, with a table's padding taken out.
func (p printed) says(texts ...string) printed {
	p.t.Helper()
	all := regexp.MustCompile(" +").ReplaceAllString(p.out+p.err, " ")
	for _, text := range texts {
		if !strings.Contains(all, text) {
			p.t.Errorf("%q is not in:\n%s", text, all)
		}
	}
	return p
}

func (p printed) hides(text string) printed {
	p.t.Helper()
	if strings.Contains(p.out+p.err, text) {
		p.t.Errorf("%q is in:\n%s%s", text, p.out, p.err)
	}
	return p
}

// has takes gjson paths and their values in turn.
func (p printed) has(pairs ...string) printed {
	p.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := gjson.Get(p.out, pairs[i]).String(); got != pairs[i+1] || !gjson.Valid(p.out) {
			p.t.Errorf("%s is %q, want %q, in %.2000s", pairs[i], got, pairs[i+1], p.out)
		}
	}
	return p
}

func TestCommandKeysChangesARunningGateway(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel+"teams: [{name: retail}]\nkeys: [{name: fixed, key: fixed-secret}]", saysHello)
	sh := shell{t: t, dir: g.Dir}
	g.Key = strings.TrimSpace(sh.configured(0, "keys", "create", "my shop?", "--team", "retail", "--models", "m, gpt-*", "--tpm", "150_000", "--budget", "10/month").out)
	harness.Eventually(t, "the key works", func() bool { return g.Chat(question("m", "go", "")).Status == 200 })
	sh.configured(0, "keys").says("my shop? api retail m,gpt-* - - 150000 - $10/month", "fixed config").hides(g.Key)

	sh.configured(0, "keys", "edit", "my shop?", "--rpm", "7000", "--budget", "20", "--unset", "tpm,team", "--json").
		has("limits", `{"rpm":7000}`, "budget.usd", "20", "budget.period", "month", "team", "", "models.#", "2")
	harness.Eventually(t, "the limit applies", func() bool {
		return g.Chat(question("m", "go", "")).Header.Get("X-Ratelimit-Limit-Requests") == "7000"
	})
	for want, args := range map[string][]string{
		"exists already":               {"create", "fixed"},
		"comes from the configuration": {"revoke", "fixed"},
		`no key named "gone"`:          {"rotate", "gone"},
		`did you mean "month"?`:        {"create", "a", "--budget", "1/moth"},
		"not among the configuration":  {"create", "a", "--team", "other"},
		"it is empty":                  {"create", "a", "--models", ""},
		"name a setting":               {"edit", "my shop?"},
		"takes one argument":           {"revoke"},
	} {
		sh.configured(1, append([]string{"keys"}, args...)...).says(want)
	}
	sh.configured(0, "keys", "revoke", "my shop?").says("Revoked")
	harness.Eventually(t, "the key is refused", func() bool { return g.Chat(question("m", "go", "")).Status == 401 })
}

func TestCommandKeysWorksBeforeTheFirstStart(t *testing.T) {
	t.Parallel()
	g := harness.New(t, nil)
	sh := shell{t: t, dir: g.Dir}
	sh.run(1, "usage").says("no gateway has used the data_dir ./data")
	old := gjson.Get(sh.run(0, "keys", "create", "shop", "--json").says("the first key in the data_dir ./data").out, "key").Str
	rotated := strings.TrimSpace(sh.run(0, "keys", "rotate", "shop").out)
	g.Run()
	g.Key = old
	g.Chat(question("auto", "go", "")).Want(401)
	g.Key = rotated
	g.Chat(question("auto", "go", "")).Want(200)
}

func TestCommandsReachAFleetThroughItsDatabase(t *testing.T) {
	t.Parallel()
	env := []string{"DATABASE_URL=" + testservers.Postgres(t).URL, "GATEWAY_ADMIN_KEY=" + harness.AdminKey}
	g := harness.New(t, env)
	g.Run()
	elsewhere := shell{t, t.TempDir(), env}
	g.Key = strings.TrimSpace(elsewhere.run(0, "keys", "create", "shop").out)
	harness.Eventually(t, "the replica has the key", func() bool { return g.Admin("GET", "/admin/keys/shop", "").Status == 200 })
	g.Record(g.Chat(question("auto", "go", "")).Want(200).Header)
	elsewhere.run(0, "usage", "--by", "key", "--json").has("data.0.key", "shop", "data.0.requests", "1")
}

func TestCommandUsageKeepsUsersTextAsText(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel, saysHello)
	g.Chat(question("m", "go", `,"user":"=1+1"`)).Want(200)
	g.Record(g.Chat(question("m", "go", `,"user":"a\u009b2J\u202e"`)).Want(200).Header)
	sh := shell{t: t, dir: g.Dir}
	sh.configured(0, "usage").says("m 2 0 20 0 10 0.00004")
	g.Kill()
	sh.configured(0, "usage", "--by", "user,model").says("=1+1 m 1 ").hides("\u009b").hides("\u202e")
	sh.configured(0, "usage", "--user", "=1+1", "--json").has("data.#.cost_usd", "[0.00002]")
	rows, err := csv.NewReader(strings.NewReader(sh.configured(0, "usage", "--by", "user", "--csv").out)).ReadAll()
	if err != nil || len(rows) != 3 || rows[1][0] != "'=1+1" {
		t.Errorf("the CSV is %q: %v", rows, err)
	}
	sh.configured(0, "usage", "--to", "2001-01-01").says("No requests")
	sh.configured(1, "usage", "--from", "01/02/2027").says("from must be a date")
}

func TestCommandUsageShowsWhatARouteSavedOrLost(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, `models: [{name: cheap, provider: up, price: {input: 1, output: 2}}, {name: dear, provider: up, price: {input: 10, output: 20}}]
routes:
  - {name: thrifty, baseline: dear, tiers: {simple: {models: [cheap]}}}
  - {name: lavish, baseline: cheap, tiers: {simple: {models: [dear]}}}`, saysHello)
	g.Chat(question("thrifty", "go", "")).Want(200)
	g.Record(g.Chat(question("lavish", "go", "")).Want(200).Header)
	shell{t: t, dir: g.Dir}.configured(0, "usage").says("0.00002 0.0002 0.00018\n", "0.0002 0.00002 -0.00018\n")
}

func TestCommandPricesUpdatesWhatTheGatewayBills(t *testing.T) {
	t.Parallel()
	const modelsDev = `{"elsewhere": {"models": {"x": {"cost": {"input": 1, "output": 1}}}}, "openai": {"models": {
		"gpt-4o": {"cost": {"input": 100, "output": 200}},
		"gpt-novel": {"cost": {"input": 1, "output": 3}, "limit": {"context": 9000}},
		"gpt-4o-mini": {"cost": {"text": {"input": 1, "output": 3}}}}}}`
	up := harness.NewUpstream(t, saysHello)
	g := harness.Start(t, "providers: [{name: up, type: openai, base_url: %q}]", up.URL)
	sh := shell{t: t, dir: g.Dir}
	sh.run(0, "prices", "openai/gpt-4o").says("Catalogue of 20", "openai gpt-4o $2.5 $1.25 $2.5 $10 128000")

	site := harness.NewUpstream(t, harness.JSON(200, modelsDev), harness.JSON(404, "{}"), harness.JSON(200, "<html>"))
	sh.configured(0, "prices", "update", site.URL+"/api.json?token=url-secret", "--json").
		has("added", `["openai/gpt-novel"]`, "changed", `["openai/gpt-4o"]`).says(`Skipped "openai/gpt-4o-mini": cost.input`)
	sh.configured(1, "prices", "update", site.URL+"?token=url-secret").says("HTTP 404").hides("url-secret")
	sh.configured(1, "prices", "update", site.URL).says("not JSON")
	sh.write("other.json", `{"gpt-4o": {"input_cost_per_token": 1}}`)
	sh.configured(1, "prices", "update", "other.json").says("prices no model")
	sh.run(0, "prices", "gpt-novel", "--json").has("source", site.URL+"/api.json", "data.0.output", "3", "data.0.context_window", "9000")

	g.Admin("POST", "/admin/reload", "").Want(200)
	for model, cost := range map[string]string{"gpt-4o": "0.002", "gpt-novel": "0.000025", "gpt-4o-mini": "0.0000045"} {
		g.Chat(question(model, "go", `,"tools":[{"type":"function","function":{"name":"f"}}]`)).Want(200, "header:x-gateway-cost-usd", cost)
	}

	sh.write("saved.json", "\ufeff"+strings.ReplaceAll(modelsDev, "\n", "\r\n"))
	sh.configured(0, "prices", "update", "saved.json").says("Models read: 2, new: 0, with a changed price: 0")
	for text, want := range map[string]string{`{"version": 2}`: "a newer gateway wrote it", `{"version": 1, "mod`: "damaged"} {
		sh.write("data/prices.json", text)
		sh.configured(1, "check").says("prices.json", want)
	}
}

func TestCommandCheckListsEveryFault(t *testing.T) {
	t.Parallel()
	sh := shell{t: t, dir: t.TempDir()}
	sh.write("gateway.yaml", "providers:\n  - {name: up, type: opnai}\nmodels:\n  - name: m\n    provider: upp\n    limts: {rpm: 1}\nmodel_list: []\n")
	sh.run(1, "check", "gateway.yaml").says(`gateway.yaml:2: providers[0].type has an unknown value; did you mean "openai"?`, "import litellm")
	sh.configured(1, "check", "--json").has("valid", "false", "faults.#.line", "[2,5,6,7]", "faults.2.path", "models[0].limts", "faults.2.suggestion", `did you mean "limits"?`)
	sh.run(1, "check", "absent.yaml", "--json").has("valid", "false", "faults.#", "1")
	sh.run(0, "check", "--json").has("valid", "true", "faults", "[]")
	sh.write("gateway.yaml", "providers: [{name: up, type: openai, api_key: '${UNSET:-}'}]\nmodels: [{name: novel, provider: up}]")
	sh.configured(0, "check").says(`The provider "up" has no api_key`, "has no price", "\n novel\n")
}

func TestCommandsRefuseWhatAnUnsetShellVariableLeaves(t *testing.T) {
	t.Parallel()
	sh := shell{t: t, dir: t.TempDir()}
	sh.run(1, "serve", "absent.yaml", "--listen", "").says("--listen is empty")
	sh.run(1, "serve", "absent.yaml").says("absent.yaml: no such file")
	sh.run(1, "route").says("takes one argument, the prompt")
	sh.run(1, "check", "").says("--config is empty")
	sh.run(1, "usage", "--key", "").says("--key is empty")
	sh.run(1, "usage", "--by", "").says("--by is empty")
}

func TestCommandCheckProbesEachKey(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		h := seen.Header
		switch fmt.Sprint(seen.Method, " ", seen.URL, " ", h.Get("Authorization")+h.Get("X-Api-Key")+h.Get("Anthropic-Version"), h.Get("X-Goog-Api-Key")+h.Get("Api-Key")) {
		case "GET /v1/models Bearer good", "GET /v1/models claude2023-06-01", "GET /openai/models?api-version=1 east":
			harness.JSON(200, `{"data":[]}`)(w, seen)
		case "GET /v1beta/models google":
			harness.JSON(200, `{"models":[]}`)(w, seen)
		case "GET /v1/models Bearer bad-secret":
			harness.JSON(401, `{"error":{"message":"bad-secret is wrong\u001b[2J"}}`)(w, seen)
		case "GET /broken/models ":
			harness.Reset(w, seen)
		default:
			harness.JSON(200, "<html>")(w, seen)
		}
	})
	sh := shell{t: t, dir: t.TempDir(), env: []string{"UP=" + up.URL}}
	const working = `providers:
  - {name: a, type: anthropic, base_url: "${UP}/v1/", api_key: claude}
  - {name: g, type: gemini, base_url: "${UP}/v1beta", api_key: google}
  - {name: z, type: azure, base_url: "${UP}/?api-version=1", api_key: east}
`
	sh.write("gateway.yaml", working)
	if sh.configured(0, "check"); len(up.Seen()) > 0 {
		t.Error("check called a provider without --probe")
	}
	sh.configured(0, "check", "--probe", "--json").has("probes.#.ok", "[true,true,true]")
	sh.write("gateway.yaml", working+`  - {name: pool, type: openai, base_url: "${UP}/v1", api_keys: [good, bad-secret]}
  - {name: site, type: compatible, base_url: "${UP}"}
  - {name: broken, type: compatible, base_url: "${UP}/broken"}`)
	sh.configured(1, "check", "--probe").hides("bad-secret").hides("\x1b").
		says("pool 1 ok", "pool 2 HTTP 401", "check api_key", "site 1 the answer is not a list of models; check base_url", "3 of 7 probes failed")
}

func TestCommandCheckPassesEveryShippedConfiguration(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("../configs/*")
	for _, path := range append(paths, "../examples/gateway.yaml") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		sh := shell{t: t, dir: ".."}
		for _, m := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(string(text), -1) {
			sh.env = append(sh.env, m[1]+"=value-of-"+m[1])
		}
		sh.run(0, "check", strings.TrimPrefix(path, "../")).hides("has no price")
	}
}

func TestCommandsHaveExamplesAndCompletions(t *testing.T) {
	t.Parallel()
	sh := shell{t: t, dir: t.TempDir()}
	subcommand := regexp.MustCompile(`(?m)^  (\w+) `)
	for paths := [][]string{nil}; len(paths) > 0; paths = paths[1:] {
		help := sh.run(0, append(paths[0], "--help")...).says("Examples:\n")
		_, list, _ := strings.Cut(help.out, "Available Commands:")
		for _, m := range subcommand.FindAllStringSubmatch(list, -1) {
			if m[1] != "help" && !strings.Contains(help.out, "gateway completion [command]") {
				paths = append(paths, strings.Fields(strings.Join(paths[0], " ")+" "+m[1]))
			}
		}
	}
	sh.run(0, "completion", "bash").says("__start_gateway")
	sh.run(0, "__complete", "usage", "--by", "").says("team\n")
	sh.run(0, "version", "--json").has("version", "dev")
	sh.run(1, "usage", "--jsno").says("see gateway usage --help")
}
