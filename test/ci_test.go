package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const sampleSuite = `package sample

import "testing"

func TestPasses(t *testing.T) {}
func TestFails(t *testing.T)  { t.Fatal("it broke") }
func TestSkips(t *testing.T)  { t.Run("part", func(t *testing.T) { t.Skip("no browser") }) }
func TestShared(t *testing.T) { t.Skip("optional test data is absent: no such file") }
`

func TestCIFailsASuiteThatSkipsOrRunsNothing(t *testing.T) {
	t.Parallel()
	checkout := filepath.Join(t.TempDir(), "checkout")
	if err := os.CopyFS(filepath.Join(checkout, ".ci"), os.DirFS("../.ci")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(checkout, "sample_test.go"), []byte(sampleSuite), 0o600); err != nil {
		t.Fatal(err)
	}
	build := exec.Command("go", "test", "-c", "-vet=off", "-o", "sample.test", "sample_test.go")
	build.Dir = checkout
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	want := func(tests, complaint string) {
		t.Helper()
		out, err := exec.Command(checkout+"/.ci/no-skips", checkout+"/sample.test", "-test.run", tests).CombinedOutput()
		if (err == nil) != (complaint == "") || !strings.Contains(string(out), complaint) {
			t.Errorf("%s: want the complaint %q, got %v: %s", tests, complaint, err, out)
		}
	}
	want("Passes", "")
	want("Fails", "it broke")
	want("Passes|Skips", "no browser")
	want("Misspelt", "No test ran")
	want("Shared", "")
	want("Shared|Skips", "may not skip")
	if err := os.Mkdir(filepath.Join(checkout, "..", "shared"), 0o700); err != nil {
		t.Fatal(err)
	}
	want("Shared", "may not skip")
}
