package test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLiteLLMImportCarriesCloudsOrdersAndBudgets(t *testing.T) {
	t.Parallel()
	entry := func(params string) string { return "{model_name: a, litellm_params: {" + params + "}}" }
	const (
		claude = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
		arn    = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc"
		azure  = "model: azure/east, api_base: 'https://x.openai.azure.com'"
		two    = "{model_name: a, litellm_params: {model: gpt-4o}}, {model_name: b, litellm_params: {model: claude-opus-5-5}}"
	)
	for _, tt := range []struct{ models, rest, want string }{
		{entry("model: 'bedrock/" + claude + "', aws_region_name: us-east-1, aws_access_key_id: os.environ/N, aws_secret_access_key: s"), "",
			"type: bedrock\n region: us-east-1\n aws:\n access_key_id: ${N}\n secret_access_key: s"},
		{entry("model: 'bedrock/converse/" + claude + "', api_key: k"), "", "upstream_model: " + claude + "\n api: converse"},
		{entry("model: 'bedrock/invoke/" + claude + "'"), "", "region: ${AWS_REGION}"},
		{entry("model: 'bedrock/eu-west-1/amazon.nova-pro-v1:0', aws_role_name: 'arn:aws:iam::123456789012:role/r'"), "", "region: eu-west-1\n aws:\n role_arn: arn:"},
		{entry("model: 'bedrock/" + arn + "'"), "", "region: eu-west-1"},
		{entry("model: 'bedrock/" + claude + "', model_id: '" + arn + "'"), "", "upstream_model: " + arn + "\n like: " + claude},
		{entry("model: 'bedrock/amazon.nova-pro-v1:0', aws_bedrock_runtime_endpoint: 'https://vpce.example'"), "", "base_url: https://vpce.example"},
		{two + ", " + entry("model: bedrock/agent/A/B"), "", `does not speak the API that "agent/A/B" has on bedrock`},
		{entry("model: vertex_ai/gemini-2.5-pro, vertex_project: p, vertex_location: global"), "", "type: vertex\n region: global\n project: p"},
		{entry("model: vertex_ai/claude-sonnet-4-5@20250929"), "litellm_settings: {vertex_project: p, vertex_location: us-east5}", "region: us-east5\n project: p"},
		{entry("model: gemini-2.5-pro, vertex_project: p"), "", "type: vertex\n region: us-central1"},
		{entry(`model: vertex_ai/gemini-2.5-pro, vertex_credentials: '{"private_key":"hidden"}'`), "", "vertex_credentials is not carried: it holds the key itself"},
		{two + ", " + entry("model: vertex_ai/meta/llama3"), "", "does not speak the API"},
		{entry(azure + ", tenant_id: t, client_id: c, client_secret: os.environ/N"), "", "entra:\n tenant_id: t\n client_id: c\n client_secret: ${N}"},
		{entry(azure + ", tenant_id: os.environ/AN_ID, client_id: os.environ/AN_ID, client_secret: os.environ/N"), "", "tenant_id: ${AN_ID}"},
		{entry("model: azure_ai/claude-sonnet-4-5, api_base: 'https://x.services.ai.azure.com/anthropic', api_key: k"), "",
			"type: azure\n base_url: https://x.services.ai.azure.com/anthropic\n api_key: k"},
		{entry("model: azure_ai/team-Claude, api_base: 'https://x.services.ai.azure.com', client_id: c"), "", "upstream_model: team-Claude\n api: messages"},
		{two + ", " + entry("model: azure_ai/kimi-k2.6"), "", "write it as azure/DEPLOYMENT"},
		{entry("model: 'bedrock/" + claude + "', aws_role_name: os.environ/ROLE_ARN, aws_external_id: os.environ/AN_ID"), "", "external_id: ${AN_ID}"},
		{entry(azure), "litellm_settings: {enable_azure_ad_token_refresh: True}", "entra: {}"},
		{entry(azure + ", azure_ad_token: os.environ/N"), "", "Authorization: Bearer ${N}"},
		{entry("model: o3") + ", " + entry("model: o1, order: 2") + ", " + entry("model: gpt-4o, order: 1"), "", "upstream_model: o3\n order: 3"},
		{two, "litellm_settings: {max_budget: 100, budget_duration: 30d}", "budget: {usd: 100, period: month}\nproviders:"},
		{two, "litellm_settings: {max_budget: 100, budget_duration: 90s}", `max_budget is not carried: its period, "90s"`},
		{entry("model: o3, max_budget: 0.5, budget_duration: 1d"), "", "budget: {usd: 0.5, period: day}"},
		{entry("model: o3, max_budget: 5") + ", " + entry("model: o1"), "", "model_list[0] loses its max_budget"},
		{two, "router_settings: {provider_budget_config: {openai: {budget_limit: 9, time_period: 7d}}}", "budget: {usd: 9, period: week}"},
		{two, "litellm_settings: {context_window_fallbacks: [{a: [b]}]}", "context_fallbacks: [b]"},
	} {
		sh := shell{t, t.TempDir(), []string{"OPENAI_API_KEY=a", "ANTHROPIC_API_KEY=b", "N=5", "AWS_REGION=us-east-1", "GOOGLE_CLOUD_PROJECT=p",
			"AN_ID=id", "ROLE_ARN=arn:aws:iam::123456789012:role/r"}}
		sh.write("litellm.yaml", "model_list: ["+tt.models+"]\n"+tt.rest)
		sh.write("gateway.yaml", sh.run(0, "import", "litellm", "litellm.yaml").hides("hidden").says(tt.want).out)
		sh.configured(0, "check")
	}
}

func TestLiteLLMImportJoinsIncludedFiles(t *testing.T) {
	t.Parallel()
	sh := shell{t: t, dir: t.TempDir()}
	if err := os.Mkdir(filepath.Join(sh.dir, "conf"), 0o700); err != nil {
		t.Fatal(err)
	}
	sh.write("conf/main.yaml", "include: [more.yaml]\nmodel_list: [{model_name: a, litellm_params: {model: o3}}]\nlitellm_settings: {num_retries: 9}")
	sh.run(1, "import", "litellm", "conf/main.yaml").says("main.yaml:1: include[0] cannot be read", "more.yaml")
	sh.write("conf/more.yaml", "include: [main.yaml]\nlitellm_settings: {fallbacks: [{a: [b]}]}\nmodel_list:\n  - {model_name: b, litellm_params: {model: o1, tags: [x]}}")
	sh.run(0, "import", "litellm", "conf/main.yaml").hides("max_attempts").says("fallbacks: [b]", "upstream_model: o1",
		"more.yaml:4: model_list[0].litellm_params.tags is not carried", "main.yaml:3: litellm_settings is not carried: conf/more.yaml replaces it",
		"more.yaml:1: include[0] is not carried: that file has been read already")
}
