package config

import (
	"strings"
	"testing"
)

func TestBadRedisSettingsAreNamedWithoutThePassword(t *testing.T) {
	for section, want := range map[string]string{
		`url: "redis://:hunter2@h/first"`:                "redis.url",
		`url: "redis://h:1/hunter2@h"`:                   "redis.url",
		`url: "redis://h:1?hunter2@h"`:                   "redis.url",
		`url: "redis://:hunter2@h?master_name="`:         "redis.url",
		`url: "redis://:hunter2@h?addr=h"`:               "redis.url",
		`url: "redis://h", on_outage: ignore`:            "redis.on_outage",
		`url: "redis://h", lease: 10ms`:                  "redis.lease",
		`url: "rediss://h", ca_file: absent.pem`:         "cannot be read",
		`url: "rediss://h", ca_file: redis_test.go`:      "PEM",
		`url: "redis://:hunter2@h", ca_file: absent.pem`: "rediss://",
	} {
		_, err := Parse("g.yaml", []byte(openAI+"redis: {"+section+"}"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: error = %v, want one about %s", section, err, want)
		}
	}
}
