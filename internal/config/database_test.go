package config

import (
	"testing"
	"time"
)

func TestDatabaseTakesAnyPostgresURLAndARetentionInDays(t *testing.T) {
	for text, want := range map[string]Database{
		"{}": {},
		"{url: 'postgresql:///drover?host=/run/postgresql', retention: 90d}": {"postgresql:///drover?host=/run/postgresql", 90 * 24 * time.Hour},
		"{url: 'postgres://a:1,b:2/drover', retention: 36h}":                 {"postgres://a:1,b:2/drover", 36 * time.Hour},
	} {
		equal(t, text, parse(t, "database: "+text).Database, want)
	}
}
