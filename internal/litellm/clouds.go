package litellm

import (
	"cmp"
	"regexp"
	"strings"
)

// lookup finds a parameter in an entry, or else in the credential that the entry names.
type lookup func(key string) *value

// readBedrock leaves out what LiteLLM leaves to the SDK's chain, which the gateway follows too.
func (c *converter) readBedrock(p *provider, get lookup, regionInName string) {
	p.Region = cmp.Or(get("aws_region_name").carry("us-east-1"), regionInName)
	if p.Region == "" {
		p.Region = c.variable(c.firstDefined("AWS_REGION_NAME", "AWS_REGION"), "us-east-1", false)
	}
	aws := awsSettings{
		AccessKeyID: get("aws_access_key_id").carry("sample"), SecretAccessKey: get("aws_secret_access_key").carry("sample"),
		SessionToken: get("aws_session_token").carry("sample"), Profile: get("aws_profile_name").carry("sample"),
		RoleARN: get("aws_role_name").carry("arn:aws:iam::123456789012:role/sample"), ExternalID: get("aws_external_id").carry("sample"),
	}
	if p.APIKey = get("api_key").carry("sample"); p.APIKey == "" {
		p.AWS = aws
	} else if aws != (awsSettings{}) {
		get("api_key").note("", "takes the place of the entry's other AWS credentials")
	}
}

// firstDefined returns the first of some variables that the file's environment_variables has, or else the last.
func (c *converter) firstDefined(names ...string) string {
	for _, name := range names {
		if c.defaults[name] != "" {
			return name
		}
	}
	return names[len(names)-1]
}

var (
	regionPrefix = regexp.MustCompile(`^([a-z]{2}(?:-[a-z]+)+-\d)/`)
	regionOfARN  = regexp.MustCompile(`^arn:[\w-]+:bedrock:([a-z\d-]+):`)
)

// bedrockModel is what LiteLLM spells after "bedrock/".
type bedrockModel struct{ id, api, region string }

// splitBedrock reports false for a route, such as agent/, that is neither Converse nor Claude's InvokeModel.
func splitBedrock(name string) (m bedrockModel, ok bool) {
	if rest, found := strings.CutPrefix(name, "converse/"); found {
		name, m.api = rest, "converse"
	}
	name = strings.TrimPrefix(strings.TrimPrefix(name, "invoke/"), "anthropic/")
	if match := regionPrefix.FindStringSubmatch(name); match != nil {
		name, m.region = name[len(match[0]):], match[1]
	} else if match := regionOfARN.FindStringSubmatch(name); match != nil {
		m.region = match[1]
	}
	m.id = name
	return m, strings.HasPrefix(name, "arn:") || !strings.Contains(name, "/")
}

func (c *converter) readVertex(p *provider, get lookup) {
	setting := func(name, variable string) string {
		own := get("vertex_" + name).or(get("vertex_ai_" + name))
		if shared := c.library.get("vertex_" + name); !own.given() {
			own = shared
		}
		if !own.given() && (name == "project" || c.defaults[variable] != "") {
			return c.variable(variable, "global", false)
		}
		return own.carry("global")
	}
	p.Project = setting("project", c.firstDefined("VERTEXAI_PROJECT", "GOOGLE_CLOUD_PROJECT"))
	p.Region = cmp.Or(setting("location", "VERTEXAI_LOCATION"), "us-central1") // LiteLLM's default.
	switch credentials := get("vertex_credentials").or(get("vertex_ai_credentials")); {
	case credentials.isMapping() || strings.HasPrefix(credentials.text(), "{"):
		credentials.drop("save it as a file, and name that in the provider's credentials_file", "it holds the key itself")
	case credentials.variableName() != "":
		credentials.note("if the variable holds the key itself, save that as a file", "becomes credentials_file, which is a path")
		fallthrough
	default:
		if path := credentials.carry("sample"); !c.rehearsal { // The file need not be on this machine.
			p.CredentialsFile = path
		}
	}
}

// servedByVertex reports whether a model speaks Gemini's API or Claude's. The partners' have paths of their own.
func servedByVertex(name string) bool {
	return name == "*" || !strings.Contains(name, "/") && (strings.HasPrefix(name, "gemini") || strings.HasPrefix(name, "claude") || strings.Contains(name, "embedding"))
}

// readEntra reports whether the entry signs in by Entra ID. As in LiteLLM, an api_key wins.
func (c *converter) readEntra(p *provider, get lookup) bool {
	if get("api_key").given() {
		return false
	}
	entra := entraSettings{
		TenantID: get("tenant_id").carry("sample"), ClientID: get("client_id").carry("sample"),
		ClientSecret: get("client_secret").carry("sample"), Scope: get("azure_scope").carry("https://sample.invalid/.default"),
	}
	switch token := get("azure_ad_token"); {
	case strings.HasPrefix(token.text(), "oidc/"):
		token.note("set AZURE_FEDERATED_TOKEN_FILE to the workload's token", "becomes entra, which uses workload identity")
	case token.given() && entra.ClientSecret == "":
		token.note("give the provider entra instead", "becomes a header, which stops working when the token ends")
		p.Headers["Authorization"] = "Bearer " + token.carry("sample")
		return true
	case entra == entraSettings{} && !strings.EqualFold(c.library.get("enable_azure_ad_token_refresh").text(), "true"):
		return false
	}
	p.Entra = &entra
	return true
}
