package testservers_test

import (
	"os"
	"path/filepath"
	"testing"

	"drover/test/testservers"
)

// verdict records the first way in which a helper ends its test.
type verdict struct {
	testing.TB
	ended string
}

func (v *verdict) Fatalf(string, ...any) { v.end("failed") }
func (v *verdict) Skipf(string, ...any)  { v.end("skipped") }

func (v *verdict) end(how string) {
	if v.ended == "" {
		v.ended = how
	}
}

func TestMissingProgramSkipsExceptInCI(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for ci, want := range map[string]string{"": "skipped", "true": "failed"} {
		t.Setenv("CI", ci)
		v := &verdict{TB: t}
		testservers.Program(v, "redis-server")
		if v.ended != want {
			t.Errorf("CI=%q: the test %q, want %q", ci, v.ended, want)
		}
	}
}

func TestSharedLooksBesideTheRepository(t *testing.T) {
	parent := t.TempDir()
	for _, dir := range []string{"repo/internal/pkg", "shared/present"} {
		if err := os.MkdirAll(filepath.Join(parent, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(parent, "repo/go.mod"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(parent, "repo/internal/pkg"))

	v := &verdict{TB: t}
	if got, want := testservers.Shared(v, "present"), filepath.Join(parent, "shared/present"); got != want || v.ended != "" {
		t.Errorf("got %s (test %q), want %s", got, v.ended, want)
	}
	if testservers.Shared(v, "absent"); v.ended != "skipped" {
		t.Errorf("absent data: the test %q, want skipped", v.ended)
	}
}
