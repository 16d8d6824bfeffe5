package config

import (
	"strings"
	"testing"
)

func TestCloudModelsFindTheirHostAPIAndPrice(t *testing.T) {
	const profile = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1"
	c, err := Parse("test.yaml", []byte(`
providers:
  - {name: aws, type: bedrock, region: us-east-1, api_key: k}
  - {name: global, type: vertex, project: p, api_key: k}
  - {name: eu, type: vertex, project: p, region: eu, api_key: k}
  - {name: ohio, type: vertex, project: p, region: us-east5, api_key: k}
models:
  - {name: hidden, provider: aws, upstream_model: "`+profile+`", price: {input: 7, output: 7}}
  - {name: liked, provider: aws, upstream_model: "`+profile+`b", like: claude-sonnet-5-5}
  - {name: liked-global, provider: aws, upstream_model: "`+profile+`c", like: global.anthropic.claude-sonnet-5-5, api: converse}
  - {name: priced, provider: aws, upstream_model: us.anthropic.claude-opus-5-5, price: {input: 3, output: 9}}
`))
	if err != nil {
		t.Fatal(err)
	}
	const aws = "https://bedrock-runtime.us-east-1.amazonaws.com"
	for name, want := range map[string]string{
		"hidden": aws + " converse 7", "liked": aws + " messages 2.2", "liked-global": aws + " converse 2", "priced": aws + " messages 3",
		"aws/us.amazon.nova-pro-v1:0":        aws + " converse 0.8",
		"global.anthropic.claude-sonnet-5-5": aws + " messages 2",
		"claude-sonnet-5-5":                  "https://aiplatform.googleapis.com messages 2",
		"eu/claude-sonnet-5-5":               "https://aiplatform.eu.rep.googleapis.com messages 2.2",
		"ohio/gemini-2.5-flash":              "https://us-east5-aiplatform.googleapis.com gemini 0.3",
	} {
		target, err := c.Resolve(name)
		if err != nil {
			t.Fatal(err)
		}
		d := target.Model.Deployments[0]
		equal(t, name, d.Provider.BaseURL+" "+string(d.Via().Name())+" "+d.Price.Input.String(), want)
	}
	if warnings := c.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], `"hidden"`) || !strings.Contains(warnings[0], "like") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestAModelNamesOnlyAnAPIOfItsProvider(t *testing.T) {
	for api, want := range map[string]string{"chat": "", "messages": "", "converse": "can be converse only on a provider of type bedrock"} {
		_, err := Parse("test.yaml", []byte("providers: [{name: up, type: vertex, api_key: k}]\nmodels: [{name: m, provider: up, api: "+api+"}]"))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", api, err)
		}
	}
}
