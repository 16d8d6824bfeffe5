package catalogue

import (
	"reflect"
	"strings"
	"testing"
)

const bedrock, vertex = "amazon-bedrock", "google-vertex"

func TestACloudsIDFindsItsMakersModel(t *testing.T) {
	const arn = "arn:aws:bedrock:us-east-1:123456789012:"
	for _, tt := range []struct{ vendor, region, id, makers, input string }{
		{bedrock, "us-east-1", "global.anthropic.claude-sonnet-5-5", "claude-sonnet-5-5", "2"},
		{bedrock, "us-east-1", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5", "3.3"},
		{bedrock, "eu-west-1", "eu.anthropic.claude-opus-4-6-v1", "claude-opus-4-6", "5.5"},
		{bedrock, "eu-west-1", "anthropic.claude-opus-4-8", "claude-opus-4-8", "5.5"},
		{bedrock, "us-gov-west-1", "us-gov.anthropic.claude-sonnet-5-5", "claude-sonnet-5-5", "2.4"},
		{bedrock, "us-east-1", "us.anthropic.claude-sonnet-4-20250514-v1:0", "claude-sonnet-4-20250514", "3"},
		{bedrock, "us-east-1", "anthropic.claude-3-5-sonnet-20241022-v2:0:200k", "claude-3-5-sonnet-20241022", "3"},
		{bedrock, "us-east-1", arn + "inference-profile/global.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5", "1"},
		{bedrock, "us-east-1", "arn:aws:bedrock:us-east-1::foundation-model/anthropic.claude-opus-4-8", "claude-opus-4-8", "5.5"},
		{bedrock, "us-east-1", "us.amazon.nova-pro-v1:0", "", "0.8"},
		{bedrock, "eu-west-1", arn + "inference-profile/eu.amazon.nova-pro-v1:0", "", "1.05"},
		{bedrock, "us-east-1", "us.openai.gpt-5.5", "", "5.5"},
		{vertex, "global", "claude-haiku-4-5@20251001", "claude-haiku-4-5", "1"},
		{vertex, "us", "claude-opus-4-8@default", "claude-opus-4-8", "5.5"},
		{vertex, "us-east5", "claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet-20241022", "3"},
		{vertex, "us-east5", "gemini-2.5-flash", "gemini-2.5-flash", "0.3"},
		{vertex, "us-east5", "gemini-3.5-flash", "gemini-3.5-flash", "1.65"},
		{"azure", "", "claude-sonnet-5-5", "claude-sonnet-5-5", "2"},
	} {
		got, _ := vendor(tt.vendor).In(tt.region).Lookup(tt.id)
		if got.Price == nil || got.Price.Input.String() != tt.input {
			t.Errorf("%s in %s has the price %+v, want %s for input", tt.id, tt.region, got.Price, tt.input)
		}
		if tt.makers == "" {
			continue
		}
		if want, _ := Embedded().Maker(tt.makers).Lookup(tt.makers); got.Maker != want.Maker || !reflect.DeepEqual(got.Traits, want.Traits) {
			t.Errorf("%s is\n%+v\nwant\n%+v", tt.id, got, want)
		}
	}
}

func TestASurchargeCoversEveryRate(t *testing.T) {
	entry, _ := vendor(vertex).In("eu").Lookup("claude-haiku-5-5")
	if p := entry.Price; p.CachedInput.String() != "0.011" || p.Output.String() != "0.55" || p.Above[0].Input.String() != "0.55" || p.Regions != nil {
		t.Errorf("the price is %+v", p)
	}
}

func TestOnlyAFewSpellingsAreKnown(t *testing.T) {
	for id, want := range map[string]bool{
		"us.anthropic.claude-sonnet-5-5": true, "us.amazon.nova-pro-v1:0": true, "us.anthropic.claude-sonnet-5-5-20990101": false,
		"arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-5-5": false,
	} {
		if vendor(bedrock).Knows(id) != want {
			t.Errorf("%s is known: %t", id, !want)
		}
	}
}

func TestAnUpdateReachesTheClouds(t *testing.T) {
	update, _, err := ReadModelsDev(strings.NewReader(`{
		"anthropic": {"models": {"claude-sonnet-5-5": {"cost": {"input": 4, "output": 20}}}},
		"amazon-bedrock": {"models": {
			"us.anthropic.claude-sonnet-5-5": {"cost": {"input": 4, "output": 20}},
			"amazon.nova-pro-v1:0": {"cost": {"input": 0.9, "output": 4}},
			"amazon.nova-9": {"cost": {"input": 9, "output": 9}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	cloud := update.Catalogue().VendorOf(bedrock, "").In("us-east-1")
	for id, want := range map[string]string{
		"us.anthropic.claude-sonnet-5-5": "4.4", "us.amazon.nova-pro-v1:0": "0.9", "us.amazon.nova-9": "9", "us.amazon.nova-lite-v1:0": "0.06",
	} {
		if entry, _ := cloud.Lookup(id); entry.Price == nil || entry.Price.Input.String() != want {
			t.Errorf("%s has the price %+v, want %s for input", id, entry.Price, want)
		}
	}
}
