package litellm

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"drover/internal/catalogue"
	"drover/internal/config"
	"drover/internal/providers/kinds"
)

// service is what one of LiteLLM's prefixes stands for.
type service struct {
	providerType string
	// stem starts the variables that LiteLLM falls back on: STEM_API_KEY, and without a baseURL, STEM_API_BASE.
	stem    string
	baseURL string
	// version is what LiteLLM's api_base leaves off, and the gateway's base_url includes.
	version string
	keyless bool
	// only, if set, starts the names of the models that baseURL serves.
	only string
}

var services = map[string]service{
	"openai":        {providerType: "openai", stem: "OPENAI"},
	"anthropic":     {providerType: "anthropic", stem: "ANTHROPIC", version: "/v1"},
	"gemini":        {providerType: "gemini", stem: "GEMINI"},
	"deepseek":      {providerType: "deepseek", stem: "DEEPSEEK"},
	"azure":         {providerType: "azure", stem: "AZURE"},
	"azure_ai":      {providerType: "azure", stem: "AZURE_AI"},
	"bedrock":       {providerType: "bedrock"},
	"vertex_ai":     {providerType: "vertex"},
	"ollama":        {stem: "OLLAMA", baseURL: "http://localhost:11434/v1", version: "/v1", keyless: true},
	"hosted_vllm":   {stem: "HOSTED_VLLM", keyless: true},
	"lm_studio":     {stem: "LM_STUDIO", keyless: true},
	"litellm_proxy": {stem: "LITELLM_PROXY"},
	"openai_like":   {stem: "OPENAI_LIKE", keyless: true},
	"cerebras":      {stem: "CEREBRAS", baseURL: "https://api.cerebras.ai/v1"},
	"cohere":        {stem: "COHERE", baseURL: "https://api.cohere.com/v2", only: "rerank"},
	"jina_ai":       {stem: "JINA_AI", baseURL: "https://api.jina.ai/v1"},
	"deepinfra":     {stem: "DEEPINFRA", baseURL: "https://api.deepinfra.com/v1/openai"},
	"fireworks_ai":  {stem: "FIREWORKS_AI", baseURL: "https://api.fireworks.ai/inference/v1"},
	"groq":          {stem: "GROQ", baseURL: "https://api.groq.com/openai/v1"},
	"mistral":       {stem: "MISTRAL", baseURL: "https://api.mistral.ai/v1", version: "/v1"},
	"moonshot":      {stem: "MOONSHOT", baseURL: "https://api.moonshot.ai/v1"},
	"nvidia_nim":    {stem: "NVIDIA_NIM", baseURL: "https://integrate.api.nvidia.com/v1"},
	"openrouter":    {stem: "OPENROUTER", baseURL: "https://openrouter.ai/api/v1"},
	"perplexity":    {stem: "PERPLEXITYAI", baseURL: "https://api.perplexity.ai"},
	"sambanova":     {stem: "SAMBANOVA", baseURL: "https://api.sambanova.ai/v1"},
	"together_ai":   {stem: "TOGETHERAI", baseURL: "https://api.together.ai/v1"},
	"xai":           {stem: "XAI", baseURL: "https://api.x.ai/v1"},
}

var synonyms = map[string]string{
	"ollama_chat": "ollama", "custom_openai": "openai",
	"text-completion-openai": "openai", "bedrock_converse": "bedrock", "vertex_ai_beta": "vertex_ai",
}

// splitModel finds the prefix and the provider's own name in LiteLLM's model. The prefix may be empty.
func splitModel(params *value) (prefix, upstream string) {
	upstream = params.get("model").text()
	if prefix = params.get("custom_llm_provider").text(); prefix != "" {
		upstream = strings.TrimPrefix(upstream, prefix+"/")
	} else if before, after, found := strings.Cut(upstream, "/"); found {
		prefix, upstream = before, after
	} else if maker := catalogue.Embedded().Maker(strings.TrimPrefix(upstream, "ft:")); maker != nil {
		prefix = kinds.OfVendor(maker.Name).Name
		if prefix == "gemini" && params.get("vertex_project").given() {
			prefix = "vertex_ai"
		} else if prefix == "gemini" {
			params.get("model").note("set GEMINI_API_KEY", "goes to the Gemini API, though LiteLLM sends a bare name to Vertex AI")
		}
	}
	if prefix == "bedrock_converse" {
		upstream = "converse/" + upstream
	}
	return cmp.Or(synonyms[prefix], prefix), upstream
}

// readProvider returns nil, with a note, if the entry has no provider that the gateway can call.
func (c *converter) readProvider(entry *value, prefix, upstream string) *provider {
	k, known := services[prefix]
	if !known || !strings.HasPrefix(upstream, k.only) {
		entry.drop("if it has an OpenAI-compatible endpoint, add a provider of type compatible", "the gateway has no provider for %q", prefix)
		return nil
	}
	hosted, isConverse := splitBedrock(upstream)
	if prefix == "bedrock" && !isConverse || prefix == "vertex_ai" && !servedByVertex(upstream) {
		entry.drop("", "the gateway does not speak the API that %q has on %s", upstream, prefix)
		return nil
	}
	if prefix == "azure_ai" && !strings.Contains(strings.ToLower(upstream), "claude") { // As LiteLLM tells them apart.
		entry.drop("if its resource serves it under /openai/v1, write it as azure/DEPLOYMENT", "of azure_ai's models only Claude is")
		return nil
	}
	params := entry.get("litellm_params")
	credential := c.credential(params.get("litellm_credential_name"))
	get := func(key string) *value { return params.get(key).or(credential.get(key)) }
	p := &provider{prefix: prefix, Type: cmp.Or(k.providerType, kinds.Compatible)}
	if !c.readBaseURL(p, k, get) {
		entry.drop("", "its api_base must be a URL that starts with http:// or https://")
		return nil
	}
	p.Headers = readHeaders(params.get("extra_headers").or(params.get("headers")))
	switch {
	case prefix == "bedrock":
		c.readBedrock(p, get, hosted.region)
	case prefix == "vertex_ai":
		c.readVertex(p, get)
	case p.Type == "azure" && c.readEntra(p, get):
	case get("api_key").text() == "" && !k.keyless:
		// A server of one's own may need no key.
		p.APIKey = c.variable(k.stem+"_API_KEY", "sample", p.Type == kinds.Compatible && p.BaseURL != k.baseURL)
	default:
		p.APIKey = get("api_key").carry("sample")
	}
	if organization := get("organization").carry("sample"); organization != "" {
		p.Headers["OpenAI-Organization"] = organization
	}
	p.Timeouts.Idle = params.get("timeout").seconds()
	return p
}

func (c *converter) credential(name *value) *value {
	found := c.credentials[name.text()]
	if found == nil && name.given() {
		name.drop("set the provider's api_key and base_url", "it is not in credential_list")
	}
	if found == nil || !name.given() {
		return c.value(c.name, "", 0, nil)
	}
	return found
}

func (c *converter) readBaseURL(p *provider, k service, get lookup) (ok bool) {
	base := get("api_base").or(get("base_url")).or(get("aws_bedrock_runtime_endpoint"))
	if name := k.stem + "_API_BASE"; !base.given() && c.defaults[name] != "" {
		base = c.value(c.name, "environment_variables."+name, 0, &yaml.Node{Kind: yaml.ScalarNode, Value: "os.environ/" + name})
	}
	switch {
	case base.text() != "":
		if p.BaseURL, ok = base.url(); !ok {
			return false
		}
		if p.prefix == "openai" && !strings.Contains(p.BaseURL+"/", "api.openai.com/") {
			p.Type = kinds.Compatible
		}
		if k.version != "" {
			p.BaseURL = strings.TrimSuffix(strings.TrimSuffix(p.BaseURL, "/messages"), k.version) + k.version
		}
		if name := base.variableName(); name != "" && k.version != "" {
			base.note("leave that and any final slash out of "+name, "gets %s added", k.version)
		}
	case k.baseURL != "":
		p.BaseURL = k.baseURL
	case kinds.Named(p.Type).NeedsBaseURL:
		p.BaseURL = c.variable(k.stem+"_API_BASE", sampleURL, false)
	}
	if p.prefix != "azure" {
		return true
	}
	// The undated versions are Azure's /openai/v1, which the gateway calls when it has no api-version.
	if version := get("api_version").carry("sample"); !slices.Contains([]string{"", "v1", "latest", "preview"}, version) {
		p.BaseURL, _, _ = strings.Cut(p.BaseURL, "?")
		p.BaseURL += "?api-version=" + version
	}
	return true
}

func readHeaders(mapping *value) map[string]string {
	headers := map[string]string{}
	for _, name := range mapping.keys() {
		if v := mapping.get(name); !config.IsHeaderName(name) {
			v.drop("", "it is not a header's name")
		} else if text := v.carry("sample"); text != "" {
			headers[name] = text
		}
	}
	return headers
}

// addProvider returns the name of an equal provider if there is one, and otherwise enters p.
func (c *converter) addProvider(p *provider) string {
	for _, other := range c.out.Providers {
		if p.Name = other.Name; reflect.DeepEqual(p, other) {
			return p.Name
		}
	}
	p.Name = freeName(p.prefix, c.hasProvider)
	c.out.Providers = append(c.out.Providers, p)
	return p.Name
}

func (c *converter) hasProvider(name string) bool {
	return slices.ContainsFunc(c.out.Providers, func(p *provider) bool { return p.Name == name })
}

func freeName(wanted string, taken func(string) bool) string {
	name := wanted
	for i := 2; taken(name); i++ {
		name = fmt.Sprintf("%s-%d", wanted, i)
	}
	return name
}
