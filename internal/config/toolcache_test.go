package config

import (
	"strings"
	"testing"
)

func TestTheFirstMatchingToolCountsAndDoubtsAreNamed(t *testing.T) {
	c, err := Parse("f", []byte(`tools: [{name: get_mail}, {name: "get_*", cache: {}}, {name: get_rate, cache: {scope: key}}]`))
	if err != nil {
		t.Fatal(err)
	}
	if c.Tool("get_mail").Cache != nil || c.Tool("get_rate").Name != "get_*" || c.Tool("send") != nil {
		t.Error("another entry than the first counts")
	}
	if w := c.ToolWarnings(); len(w) != 2 || !strings.Contains(w[0], `"get_*" has no scope`) || !strings.Contains(w[1], `"get_rate" is cached as "get_*"`) {
		t.Errorf("the warnings are %q", w)
	}
}

func TestBadCacheSettingsAreFaultsWithTheirPlace(t *testing.T) {
	for settings, want := range map[string]string{`verify: 5`: "verify must be from 0 to 1", `scope: team`: "scope has an unknown value", `accept: {required: x}`: "accept is not a usable"} {
		if _, err := Parse("f", []byte(`tools: [{name: a, cache: {`+settings+`}}]`)); err == nil || !strings.Contains(err.Error(), "tools[0].cache."+want) {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}
