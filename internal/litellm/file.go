package litellm

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// file is the part of the gateway's configuration that a conversion fills.
type file struct {
	AdminKey string `yaml:"admin_key,omitempty"`
	Redis    struct {
		URL string `yaml:"url"`
	} `yaml:"redis,omitempty"`
	Retry struct {
		MaxAttempts int `yaml:"max_attempts"`
	} `yaml:"retry,omitempty"`
	Timeouts  timeouts    `yaml:"timeouts,omitempty"`
	Budget    *budget     `yaml:"budget,omitempty,flow"`
	Providers []*provider `yaml:"providers"`
	Models    []*model    `yaml:"models,omitempty"`
	Aliases   []alias     `yaml:"aliases,omitempty"`
	Keys      []key       `yaml:"keys,omitempty"`
	Guards    []*guard    `yaml:"guards,omitempty"`
	Policy    struct {
		Guards []string `yaml:"guards,flow"`
	} `yaml:"policy,omitempty"`
}

type timeouts struct {
	Idle number `yaml:"idle"`
}

type provider struct {
	Name            string            `yaml:"name"`
	Type            string            `yaml:"type"`
	BaseURL         string            `yaml:"base_url,omitempty"`
	Region          string            `yaml:"region,omitempty"`
	Project         string            `yaml:"project,omitempty"`
	APIKey          string            `yaml:"api_key,omitempty"`
	AWS             awsSettings       `yaml:"aws,omitempty"`
	CredentialsFile string            `yaml:"credentials_file,omitempty"`
	Entra           *entraSettings    `yaml:"entra,omitempty"`
	Headers         map[string]string `yaml:"headers,omitempty"`
	Timeouts        timeouts          `yaml:"timeouts,omitempty,flow"`
	Budget          *budget           `yaml:"budget,omitempty,flow"`

	// prefix is LiteLLM's name for its kind.
	prefix string
}

type awsSettings struct {
	AccessKeyID     string `yaml:"access_key_id,omitempty"`
	SecretAccessKey string `yaml:"secret_access_key,omitempty"`
	SessionToken    string `yaml:"session_token,omitempty"`
	Profile         string `yaml:"profile,omitempty"`
	RoleARN         string `yaml:"role_arn,omitempty"`
	ExternalID      string `yaml:"external_id,omitempty"`
}

type entraSettings struct {
	TenantID     string `yaml:"tenant_id,omitempty"`
	ClientID     string `yaml:"client_id,omitempty"`
	ClientSecret string `yaml:"client_secret,omitempty"`
	Scope        string `yaml:"scope,omitempty"`
}

type budget struct {
	USD    number `yaml:"usd"`
	Period string `yaml:"period"`
}

// model has its one deployment inline, or several in Deployments.
type model struct {
	Name             string        `yaml:"name"`
	Only             deployment    `yaml:",inline"`
	Deployments      []*deployment `yaml:"deployments,omitempty"`
	Fallbacks        []string      `yaml:"fallbacks,omitempty,flow"`
	ContextFallbacks []string      `yaml:"context_fallbacks,omitempty,flow"`
}

type deployment struct {
	Provider        string  `yaml:"provider,omitempty"`
	UpstreamModel   string  `yaml:"upstream_model,omitempty"`
	Like            string  `yaml:"like,omitempty"`
	API             string  `yaml:"api,omitempty"`
	Order           int     `yaml:"order,omitempty"`
	Weight          int     `yaml:"weight,omitempty"`
	ContextWindow   number  `yaml:"context_window,omitempty"`
	MaxOutputTokens number  `yaml:"max_output_tokens,omitempty"`
	Price           price   `yaml:"price,omitempty,flow"`
	Limits          limits  `yaml:"limits,omitempty,flow"`
	Budget          *budget `yaml:"budget,omitempty,flow"`

	Defaults  map[string]any `yaml:"defaults,omitempty,flow"`
	ExtraBody map[string]any `yaml:"extra_body,omitempty,flow"`

	entry  *value
	weight number
	// ordered says that the entry has an order.
	ordered bool
}

type price struct {
	Input       number `yaml:"input,omitempty"`
	CachedInput number `yaml:"cached_input,omitempty"`
	CacheWrite  number `yaml:"cache_write,omitempty"`
	Output      number `yaml:"output,omitempty"`
	Per         fees   `yaml:"per,omitempty"`
}

type fees struct {
	Image             number `yaml:"image,omitempty"`
	AudioMinute       number `yaml:"audio_minute,omitempty"`
	MillionCharacters number `yaml:"million_characters,omitempty"`
	Search            number `yaml:"search,omitempty"`
}

type limits struct {
	RPM         number `yaml:"rpm,omitempty"`
	TPM         number `yaml:"tpm,omitempty"`
	Concurrency number `yaml:"concurrency,omitempty"`
}

type alias struct {
	Name string `yaml:"name"`
	To   string `yaml:"to"`
}

type key struct {
	Name string `yaml:"name"`
	Key  string `yaml:"key"`
}

// number is a number's digits, or a reference to a variable.
type number string

// MarshalYAML leaves off the quotes that digits would get as a string.
func (n number) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(n)}, nil
}

func (f *file) encode(variables []string) (string, error) {
	var text strings.Builder
	text.WriteString("# Converted from a LiteLLM configuration.\n")
	if len(variables) > 0 {
		fmt.Fprintf(&text, "# It needs these variables: %s\n", strings.Join(variables, ", "))
	}
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(f), encoder.Close())
	return text.String(), err
}
