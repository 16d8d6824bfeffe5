package config

import (
	"crypto/sha256"
	"strings"
	"testing"
)

// loadFrom starts without a file, with only the given NAME=value variables set.
func loadFrom(t *testing.T, variables ...string) (*Config, error) {
	for name := range strings.FieldsSeq("OPENAI_API_KEY ANTHROPIC_API_KEY GEMINI_API_KEY DEEPSEEK_API_KEY OLLAMA_HOST OLLAMA_MODEL GATEWAY_API_KEY " +
		"AWS_BEARER_TOKEN_BEDROCK AWS_REGION GOOGLE_CLOUD_PROJECT GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_LOCATION") {
		t.Setenv(name, "")
	}
	for _, name := range settingVariables {
		t.Setenv(name, "")
	}
	for _, v := range variables {
		name, value, _ := strings.Cut(v, "=")
		t.Setenv(name, value)
	}
	return Load("", nil)
}

func TestAutoDrawsOnTheProvidersThatAreSet(t *testing.T) {
	for variables, want := range map[string]string{
		"":                                    "demo | demo | demo",
		"OPENAI_API_KEY=a DEEPSEEK_API_KEY=b": "gpt-6-luna deepseek-flash | gpt-6.1-sol deepseek-flash | gpt-6.1-sol deepseek-flash",
		"ANTHROPIC_API_KEY=a OLLAMA_HOST=h":   "claude-haiku-5-5 | claude-sonnet-5-5 | claude-sonnet-5-5",
		"OLLAMA_HOST=h OLLAMA_MODEL=qwen3:4b": "qwen3:4b | qwen3:4b | qwen3:4b",
	} {
		c, err := loadFrom(t, strings.Fields(variables)...)
		if err != nil {
			t.Fatal(err)
		}
		route := resolve(t, c, "auto").Route
		var got []string
		for _, tier := range route.Tiers {
			got = append(got, "|")
			for _, m := range tier.Models {
				got = append(got, m.Name)
			}
		}
		equal(t, variables, []any{strings.Join(got[1:], " "), route.ToolWeight}, []any{want, 10.0})
	}
}

func TestVariablesApplyOnlyWithoutAFile(t *testing.T) {
	c, err := loadFrom(t, "GATEWAY_API_KEY=a${b}\n", "GATEWAY_ADMIN_KEY= admin ", "GATEWAY_DATA_DIR=/d",
		"GATEWAY_METRICS_LISTEN=:9464", "REDIS_URL=redis://127.0.0.1:1")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "settings", []any{c.Keys[0].Hash, c.AdminKey, c.DataDir, c.MetricsListen, c.Redis.URL},
		[]any{sha256.Sum256([]byte("a${b}")), "admin", "/d", ":9464", "redis://127.0.0.1:1"})
	equal(t, "with a file", parse(t, openAI).Redis.URL, "")
}

func TestFaultsNameTheVariable(t *testing.T) {
	for _, v := range []string{"REDIS_URL=localhost", "GEMINI_API_KEY=a\nb", "OLLAMA_HOST=ftp://h", "GATEWAY_API_KEY=é"} {
		name, _, _ := strings.Cut(v, "=")
		if _, err := loadFrom(t, "OPENAI_API_KEY=k", v); err == nil || !strings.HasPrefix(err.Error(), "(environment): "+name+" ") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOllamaHostIsReadAsOllamaReadsIt(t *testing.T) {
	for host, want := range map[string]string{
		"box": "http://box:11434/v1", "0.0.0.0": "http://127.0.0.1:11434/v1", ":9": "http://127.0.0.1:9/v1",
		"[::1]:9": "http://[::1]:9/v1", "https://box/": "https://box/v1", "http://box:9/v1/": "http://box:9/v1",
	} {
		equal(t, host, ollamaURL(host), want)
	}
}
