package tools

import (
	"fmt"
	"testing"

	"drover/internal/rawjson"
)

func TestEachKeyHasAShareOfTheCountedNames(t *testing.T) {
	cfg := parse(t, `tools: [{name: "*", cache: {}}]`)
	r, _ := start(t, cfg)
	count := func(key, tool string) {
		r.Cache.Counts.Add(NewUse(tool, cfg.Tool(tool).Cache, Caller{Key: key}, rawjson.Value{}), Tally{Calls: 1})
	}
	const keys, each = 12, 300
	for i := range keys * each {
		count(fmt.Sprint("key", i/each), fmt.Sprint("tool", i))
	}
	count("late", "rate")
	count("late", "not \xff text")
	all := r.Cache.Counts.All()
	if len(all) > maxNames+keys*leastNamesPerKey || all["rate"].Calls != 1 || int(all["*"].Calls)+len(all)-1 != keys*each+2 {
		t.Errorf("%d names, with %+v and %+v", len(all), all["rate"], all["*"])
	}
	if _, err := r.telemetry.Registry.Gather(); err != nil {
		t.Error(err)
	}
}
