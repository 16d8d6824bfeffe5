package test

import (
	"strings"
	"testing"

	"drover/test/harness"
)

const liteLLMFile = `shared: &azure
  api_base: os.environ/UP
  api_version: 2024-10-21
model_list:
  - model_name: chat
    litellm_params: {<<: *azure, model: azure/east, api_key: os.environ/AZURE_KEY, rpm: 600, stream_timeout: 20}
    model_info: {base_model: azure/gpt-4o}
  - model_name: chat
    litellm_params: {model: openai/org/llama, litellm_credential_name: own, tpm: 150_000}
    rpm: 200
  - model_name: backup
    litellm_params: {model: ollama_chat/qwen, api_base: os.environ/UP, input_cost_per_token: 1.1e-6, output_cost_per_token: 0.000002}
  - model_name: "own/*"
    litellm_params: {model: "openai/*", litellm_credential_name: own}
  - model_name: "legacy-*"
    litellm_params: {model: hosted_vllm/small, api_base: os.environ/UP}
  - model_name: cloud
    litellm_params: {model: sagemaker/claude, aws_secret_access_key: aws-secret}
credential_list:
  - {credential_name: own, credential_values: {api_base: os.environ/UP, api_key: "own-${secret"}}
litellm_settings:
  success_callback: [langfuse]
  num_retries: 1
  fallbacks: [{chat: [cloud, backup]}]
router_settings:
  model_group_alias: {gpt-4: chat}
general_settings:
  master_key: os.environ/MASTER
  database_url: postgresql://u:db-secret@db/litellm
`

func TestLiteLLMImportServesTheSameNames(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, byField("model", map[string]harness.Answer{"east": isOverloaded, "org/llama": isOverloaded}))
	env := []string{"UP=" + up.URL, "AZURE_KEY=azure-secret", "MASTER=" + harness.AdminKey}
	g := harness.New(t, env, "--config", "gateway.yaml")
	sh := shell{t, g.Dir, env}
	sh.write("litellm.yaml", liteLLMFile)
	imported := sh.run(0, "import", "litellm", "litellm.yaml").hides("-secret").says(
		"# It needs these variables: AZURE_KEY, MASTER, UP",
		"like: gpt-4o\n weight: 600\n limits: {rpm: 600}",
		"weight: 200\n limits: {rpm: 200, tpm: 150000}",
		"litellm.yaml:6: model_list[0].litellm_params.stream_timeout is not carried",
		`litellm.yaml:17: model_list[5] is not carried: the gateway has no provider for "sagemaker"`,
		"litellm.yaml:22: litellm_settings.success_callback is not carried",
		"litellm.yaml:24: litellm_settings.fallbacks[0].chat[0] is not carried",
		"litellm.yaml:29: general_settings.database_url is not carried")
	sh.write("gateway.yaml", imported.out)
	sh.configured(0, "check")

	g.Run()
	g.Chat(question("chat", "go", "")).Want(401)
	g.Key = harness.AdminKey
	g.Chat(question("gpt-4", "go", "")).Want(200, "header:x-gateway-model", "backup", "header:x-gateway-cost-usd", "0.000021")
	g.Chat(question("own/anything", "go", "")).Want(200)
	g.Chat(question("legacy-1", "go", "")).Want(200)
	g.Admin("GET", "/admin/keys", "").Want(200)
	called := map[string]string{}
	for _, seen := range up.Seen() {
		called[seen.JSON.Get("model").Str] = seen.URL.String() + " " + seen.Header.Get("Authorization") + seen.Header.Get("Api-Key")
	}
	for model, want := range map[string]string{
		"east":      "/openai/deployments/east/chat/completions?api-version=2024-10-21 azure-secret",
		"org/llama": "/chat/completions Bearer own-${secret",
		"anything":  "/chat/completions Bearer own-${secret",
		"qwen":      "/v1/chat/completions ",
		"small":     "/chat/completions ",
	} {
		if called[model] != want {
			t.Errorf("%s was called as %q, want %q", model, called[model], want)
		}
	}
}

func TestLiteLLMImportCarriesOrNamesEachSetting(t *testing.T) {
	t.Parallel()
	const two = "{model_name: a, litellm_params: {model: gpt-4o}}, {model_name: b, litellm_params: {model: claude-opus-5-5}}"
	for _, tt := range []struct{ models, rest, want string }{
		{two, "", "api_key: ${ANTHROPIC_API_KEY}"},
		{two, "", "master_key is not set, so the result has no client key"},
		{two, "environment_variables: {LITELLM_MASTER_KEY: kept}", "admin_key: ${LITELLM_MASTER_KEY:-kept}"},
		{two, "general_settings: {master_key: $N}", "admin_key: ${N}"},
		{two, "litellm_settings: {default_fallbacks: [b], request_timeout: 30}", "upstream_model: gpt-4o\n fallbacks: [b]"},
		{two, "router_settings: {fallbacks: [{'*': [a, openai/o3]}]}", "fallbacks: [a, openai/o3]"},
		{two, "router_settings: {redis_host: cache, redis_password: 'p@ss'}", "url: redis://:p%40ss@cache:6379"},
		{two, "router_settings: {model_group_alias: {a: b, c: {model: b}}}", "- name: c\n to: b"},
		{two, "environment_variables: {OPENAI_API_KEY: kept}", "${OPENAI_API_KEY:-kept}"},
		{two, "environment_variables: {OPENAI_API_BASE: 'http://h/v1'}", "base_url: ${OPENAI_API_BASE:-http://h/v1}"},
		{two + ", " + two, "", "model_list[2] is not carried: it has the provider and model of model_list[0]"},
		{"{model_name: '*', litellm_params: {model: 'groq/*', rpm: 5}}", "", "call any others as groq/MODEL"},
		{"{model_name: a, litellm_params: {model: anthropic/x, api_base: 'http://h/v1/messages/'}}", "", "base_url: http://h/v1\n"},
		{"{model_name: a, litellm_params: {model: openai/responses/o3, rpm: os.environ/N}}", "", "api: responses"},
		{"{model_name: a, litellm_params: {model: o3, tags: [a]}}, {model_name: b, litellm_params: {model: o3, tags: [b]}}", "", "[0].litellm_params.tags is not carried (in 2 places"},
		{"{model_name: a, litellm_params: {model: o3, rpm: '1,000'}}", "", "rpm is not carried: it must be a number"},
		{"{model_name: a, litellm_params: {model: o3, rpm: 1, rpm: 2}}", "", "{rpm: 2}"},
		{"{model_name: a, litellm_params: {model: o3, weight: 0.75}}, {model_name: a, litellm_params: {model: o1, weight: 0.25}}", "", "weight: 333"},
		{"{model_name: a, litellm_params: {model: whisper-1, input_cost_per_second: 0.0001}, model_info: {mode: audio_transcription}}", "", "{per: {audio_minute: 0.006}}"},
		{"{model_name: a, litellm_params: {model: cohere/rerank-v3.5, api_key: k, input_cost_per_query: 0.002}, model_info: {mode: rerank}}", "", "{per: {search: 0.002}}"},
		{two + ", {model_name: c, litellm_params: {model: openai/x}, model_info: {mode: realtime}}", "", `no route for the mode "realtime"`},
	} {
		sh := shell{t, t.TempDir(), []string{"OPENAI_API_KEY=a", "ANTHROPIC_API_KEY=b", "GROQ_API_KEY=c", "N=5"}}
		sh.write("litellm.yaml", "model_list: ["+tt.models+"]\n"+tt.rest)
		sh.write("gateway.yaml", sh.run(0, "import", "litellm", "litellm.yaml").says(tt.want).out)
		sh.configured(0, "check")
	}
}

func TestLiteLLMImportReadsFilesAsSavedAndRefusesOthers(t *testing.T) {
	t.Parallel()
	sh := shell{t: t, dir: t.TempDir()}
	convert := func(status int, text string) printed {
		sh.write("litellm.yaml", text)
		return sh.run(status, "import", "litellm", "litellm.yaml", "--json")
	}
	clean := convert(0, liteLLMFile).has("variables", `["AZURE_KEY","MASTER","UP"]`, "notes.0.line", "6")
	if saved := convert(0, "\ufeff"+strings.ReplaceAll(liteLLMFile, "\n", "\r\n")); saved != clean {
		t.Errorf("with a BOM and CRLF it printed:\n%s%s", saved.out, saved.err)
	}
	convert(1, "").says("the file is empty")
	convert(1, "providers: []").says("model_list is missing")
	convert(1, "model_list:\n\t- a").says("litellm.yaml:2", "not tabs")
	convert(1, "model_list: [{model_name: a, litellm_params: {model: o3, api_key: “pasted”}}]").says("needs mending", "api_key")
}
