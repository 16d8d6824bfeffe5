package test

import (
	"os/exec"
	"strings"
	"testing"
)

// The rules cover what a package imports through others too, but not what its tests import.
func TestPackagesKeepToTheirLayers(t *testing.T) {
	t.Parallel()
	forbidden := map[string][]string{
		"cmd":                      {"test"},
		"internal":                 {"test"},
		"internal/config":          {"internal/router/learned"},
		"internal/router/training": {"internal/server"},
		"internal/dispatch":        {"internal/tools", "internal/history", "internal/pipeline", "internal/cache", "internal/server"},
	}
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "../cmd/...", "../internal/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	within := func(pkg, dir string) bool { return strings.HasPrefix(pkg+"/", "drover/"+dir+"/") }
	for line := range strings.Lines(string(listing)) {
		packages := strings.Fields(line)
		for dir, others := range forbidden {
			for _, other := range others {
				for _, imported := range packages[1:] {
					if within(packages[0], dir) && within(imported, other) {
						t.Errorf("%s imports %s", packages[0], imported)
					}
				}
			}
		}
	}
}
