package config

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
)

const openAI = "providers: [{name: openai, type: openai, api_key: k}]\n"

func parse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("g.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestDefaults(t *testing.T) {
	c := parse(t, openAI+"routes: [{name: auto, tiers: {simple: {models: [gpt-4o-mini]}, moderate: {models: [gpt-4o, o3]}}}]")
	equal(t, "places", []string{c.Listen, c.DataDir, c.MetricsListen}, []string{"127.0.0.1:8080", "./data", ""})
	equal(t, "retry", c.Retry, Retry{5, time.Second, time.Minute})
	equal(t, "timeouts", c.Timeouts, Timeouts{10 * time.Second, 10 * time.Minute, time.Minute, time.Minute, 30 * time.Minute})
	equal(t, "log", c.Log, Log{Level: slog.LevelInfo})
	r := c.Routes[0]
	equal(t, "route", []any{r.Threshold, r.ToolWeight, r.EscalateAfter, r.Baseline.Name}, []any{100.0, 50.0, 10, "gpt-4o"})
}

func TestTheListenFlagBeatsTheFileOnlyWhenGiven(t *testing.T) {
	path := filepath.Join(t.TempDir(), "g.yaml")
	if err := os.WriteFile(path, []byte("listen: 9000"), 0o600); err != nil {
		t.Fatal(err)
	}
	for arg, want := range map[string]string{"": "127.0.0.1:9000", "--listen=[::1]:0": "[::1]:0"} {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.String("listen", "127.0.0.1:1", "")
		if err := flags.Parse(strings.Fields(arg)); err != nil {
			t.Fatal(err)
		}
		c, err := Load(path, flags)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, arg, c.Listen, want)
	}
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	t.Setenv("KEY", " sk-1\n")
	t.Setenv("TPM", "150000")
	t.Setenv("EMPTY", "")
	const plain = `providers:
  - {name: p, type: compatible, base_url: "http://127.0.0.1:1/v1", api_key: sk-1}
models:
  - name: m
    provider: p
    limits:
      tpm: 150000
      max_wait: 30s
`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }
	for name, text := range map[string]string{
		"byte order mark":  "\ufeff" + plain,
		"UTF-16":           utf16,
		"CRLF":             with("\n", "\r\n"),
		"document markers": "---\n" + plain + "---\n",
		"trailing slash":   with("/v1", "/v1/"),
		"whole endpoint":   with("/v1", "/v1/chat/completions"),
		"numbers":          with("150000", "150_000", "30s", "30"),
		"quoted numbers":   with("150000", `"1.5e5"`, "30s", `"0.5 m"`),
		"variables":        with("sk-1", `"${KEY}"`, "150000", "${TPM}", "30s", "${EMPTY:-30}s"),
		"merge keys":       "x-a: &a {tpm: 150000, max_wait: 1s, <<: *a}\n" + with("tpm: 150000", "<<: [*a]"),
		"JSON with tabs": "\t{\n\t\"data_dir\": \"\\ud83d\\ude00\", \"keys\": null,\n" + `
			"providers": [{"name": "p", "type": "compatible", "base_url": "http:\/\/127.0.0.1:1\/v1", "api_key": "${KEY}"}],
			"models": [{"name": "m", "provider": "p", "limits": {"tpm": 150000, "max_wait": 30}}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			d := parse(t, text).Models[0].Deployments[0]
			equal(t, "limits", d.Limits, Limits{TPM: 150_000, MaxWait: new(30 * time.Second)})
			equal(t, "provider", []any{d.Provider.BaseURL, d.Provider.APIKeys}, []any{"http://127.0.0.1:1/v1", []string{"sk-1"}})
		})
	}
}

func TestAVariableIsOnlyEverText(t *testing.T) {
	t.Setenv("DIR", "a: [b] # ${OTHER}")
	equal(t, "data_dir", parse(t, "# ${UNSET}\ndata_dir: ${DIR}/$${KEPT}/$5").DataDir, "a: [b] # ${OTHER}/${KEPT}/$5")
}

func TestFaultsNameThePlaceAndTheCure(t *testing.T) {
	const model = openAI + "models:\n  - name: m\n    provider: openai\n    "
	for text, want := range map[string]string{
		"":                             "g.yaml: the file is empty",
		"[1]":                          "g.yaml:1: the top level must be a mapping of keys to values",
		"listen: 1\n---\nlisten: 2":    "g.yaml:3: a second YAML document starts here; remove the --- above it",
		"lisen: 1":                     `g.yaml:1: lisen is not a known key; did you mean "listen"?`,
		"{\n\"log\": {\n\"Level\":1}}": `g.yaml:3: log.Level is not a known key; did you mean "level"?`,
		"listen: 1\nlisten: 2":         "g.yaml:2: listen is given twice, first on line 1; keep one of them",
		"listen: localhost":            `g.yaml:1: listen must be an address such as 127.0.0.1:8080, not "localhost"`,
		"admin_key: ${DROVER_UNSET}":   "g.yaml:1: admin_key uses the variable DROVER_UNSET, which is not set; set it, or write ${DROVER_UNSET:-default}",
		"admin_key: ${A":               "g.yaml:1: admin_key has a malformed variable; write ${NAME}, ${NAME:-default} or ${file:PATH}, or $${ for the text itself",
		"retry: {max_attempts: 0}":     `g.yaml:1: retry.max_attempts must be 1 or more, not "0"`,
		"providers: {name: a}":         `g.yaml:1: providers must be a list; start each entry with "- "`,
		"providers: [openai]":          "g.yaml:1: providers[0] must be a mapping of keys to values; its keys are api_key, api_keys, aws, base_url, budget, credentials_file, entra, headers, name, project, region, timeouts, type",

		"admin_key: $ADMIN_KEY":           "g.yaml:1: admin_key names a variable in a form that is not expanded; write ${NAME}",
		"admin_key: os.environ/ADMIN_KEY": "g.yaml:1: admin_key names a variable in a form that is not expanded; write ${NAME}",
		"data_dir: ~/drover":              "g.yaml:1: data_dir starts with ~, which is not expanded; write the whole path, or start it with ${HOME}",

		"providers: [{name: a, type: antropic}]": `g.yaml:1: providers[0].type has an unknown value; did you mean "anthropic"?`,
		"providers: [{name: a, type: azure}]":    "g.yaml:1: providers[0].base_url is missing or empty; give the API's address, such as http://127.0.0.1:8000/v1",

		openAI + "models: [{name: m, provider: opnai, limits: {rpm: 1}}]": `g.yaml:2: models[0].provider names the provider "opnai", which is not configured; did you mean "openai"?`,
		openAI + "models: [{name: gpt-4o}, {name: gpt-4o}]":               `g.yaml:2: models[1].name repeats "gpt-4o"; give each its own name`,
		openAI + "routes: [{name: r, tiers: {}}]":                         "g.yaml:2: routes[0].tiers has no models; write complex: {models: [NAME]}",
		openAI + "aliases: [{name: a, to: claude-opus-5-5}]":              `g.yaml:2: aliases[0].to names the model "claude-opus-5-5", which has no provider; configure one of type anthropic`,

		model + "limits: {tpm: 150,000}": "g.yaml:5: models[0].limits.000 is not a known key; write numbers without commas, as in 150_000 or 2.5",
		model + "limits: 60":             "g.yaml:5: models[0].limits must be a mapping of keys to values; its keys are concurrency, max_wait, rpm, tpm",
		model + "limits: {rpm: -1}":      `g.yaml:5: models[0].limits.rpm must be a number, 0 or more, not "-1"`,
		model + "limits: {rpm: 1.5}":     `g.yaml:5: models[0].limits.rpm must be a whole number, not "1.5"`,
		model + "price: {output: 1}":     "g.yaml:5: models[0].price.input is missing or empty; give the dollars for a million tokens",
		model + "fallbacks: [m]":         "g.yaml:5: models[0].fallbacks names the model itself",
		model + "like: gpt-4oo":          `g.yaml:5: models[0].like names "gpt-4oo", which is not in the catalogue; did you mean "gpt-4o"?`,
		model + "quirks: {no_tool: on}":  `g.yaml:5: models[0].quirks.no_tool is not a known key; did you mean "no_tools"?`,

		"teams: [{name: caf\u00e9}]\nkeys: [{name: a, key: x, team: cafe\u0301}]": "g.yaml:2: keys[0].team names the team \"cafe\u0301\", which is not configured; copy \"caf\u00e9\", whose accents are encoded another way",

		"keys: [{name: a}]":                            "g.yaml:1: keys[0].key is missing or empty; give its secret, or key_sha256",
		"keys: [{name: a, key: x, team: t}]":           `g.yaml:1: keys[0].team names the team "t", which is not configured`,
		"keys: [{name: a, key: x, models: [m]}]":       `g.yaml:1: keys[0].models[0] names the model "m", which is not configured`,
		"keys: [{name: a, key: x}, {name: b, key: x}]": `g.yaml:1: keys[1].key is also the secret of the key "a"; give each key its own secret`,
	} {
		if _, err := Parse("g.yaml", []byte(text)); err == nil || err.Error() != want {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestSyntaxFaultsSuggestTheUsualCause(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\nlisten: 1\n```":  "remove the ```",
		"{\n// a: b\n\"log\": {}}": "JSON has no comments",
		"listen:\u00a01\nlog: {}":  "non-breaking spaces",
		"log:\n\tlevel: info":      "indent YAML with spaces",
		"redis: {url: ${URL}}":     "put a variable in quotes",
		"data_dir: caf\xe9 x":      "UTF-8",
	} {
		if _, err := Parse("g.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAllFaultsComeAtOnceInTheFilesOrder(t *testing.T) {
	_, err := Parse("g.yaml", []byte("keys: [{name: a}]\nnonsense: 1\nlog: {bodies: maybe}"))
	faults, _ := errors.AsType[Faults](err)
	var paths []string
	for _, f := range faults {
		paths = append(paths, f.Path)
	}
	equal(t, "paths", paths, []string{"keys[0].key", "nonsense", "log.bodies"})
}

func TestFaultsNeverEchoASecret(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	for _, text := range []string{
		"admin_key: *hunter2",
		"admin_key: !hunter2",
		"admin_key: \"hunter2\u200b\"",
		"database: {url: 'mysql://u:hunter2@h'}",
		"redis: {url: 'rdis://:hunter2@h'}",
		"redis: {url: 'redis://:hunter2%@h'}",
		"retry: {max_attempts: '${SECRET}'}",
		"providers: [{name: a, type: openai, api_key:hunter2}]",
		"providers: [{name: a, type: openai, headers: {Authorization Bearer hunter2}}]",
		"providers: [{name: a, type: openai, base_url: 'http://u:hunter2@h'}]",
		"keys: [{name: a, key_sha256: hunter2}]",
		"keys: [hunter2]",
	} {
		if _, err := Parse("g.yaml", []byte(text)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestShippedConfigurationsLoad(t *testing.T) {
	paths, _ := filepath.Glob("../../configs/*.yaml")
	if len(paths) == 0 {
		t.Fatal("found no configurations")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range variable.FindAllStringSubmatch(string(data), -1) {
			if m[1] != "" && m[2] == "" {
				t.Setenv(m[1], "value-of-"+m[1])
			}
		}
		cfg := parse(t, string(data))
		for _, m := range cfg.Models {
			for _, d := range m.Deployments {
				if d.Price == nil || cfg.vendors[d.Provider].Successor(d.UpstreamModel) != "" {
					t.Errorf("%s: %s is retired or has no price", path, d.ID)
				}
			}
		}
	}
}
