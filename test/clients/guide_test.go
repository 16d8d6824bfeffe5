//go:build clients

package clients

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"drover/test/harness"
)

// guideStep is a command, and what the guide shows of its output, if anything.
var guideStep = regexp.MustCompile("(?s)```sh\n(.*?)\n```(?:\n\n```text\n(.*?)\n```)?")

// All but "make run" runs in a stand-in for the repository's root, to leave no files there.
func TestTheGuidesCommandsPrintWhatItShows(t *testing.T) {
	needIsolation(t)
	guide, err := os.ReadFile(repository + "/docs/guide.md")
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	for _, name := range []string{"bin", "examples"} {
		target, _ := filepath.Abs(filepath.Join(repository, name))
		if err := os.Symlink(target, filepath.Join(root, name)); err != nil {
			t.Fatal(err)
		}
	}
	stopGateway, checked := func() {}, 0
	for _, step := range guideStep.FindAllStringSubmatch(string(guide), -1) {
		command, shown := step[1], step[2]
		switch {
		case command == "make run":
			stopGateway = makeRun(t)
		case strings.HasPrefix(command, "bin/gateway serve"):
			stopGateway()
			stopGateway = startServing(t, root, command)
		case shown == "":
			run(t, root, nil, "sh", "-ec", command)
		default:
			awaitOutput(t, root, command, shown)
			checked++
		}
	}
	if want := strings.Count(string(guide), "```text"); checked == 0 || checked != want {
		t.Errorf("checked %d of the guide's %d outputs", checked, want)
	}
}

// awaitOutput repeats a command until it prints what is shown, since the ledger and a change
// to a key take a moment. An ellipsis stands for any part of a line.
func awaitOutput(t *testing.T, dir, command, shown string) {
	t.Helper()
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".*") + "$")
	var last string
	harness.Eventually(t, command+"\nprints\n"+shown, func() bool {
		got := run(t, dir, nil, "sh", "-ec", command)
		if got != last {
			t.Logf("%s\nprinted\n%s", command, got)
		}
		last = got
		return pattern.MatchString(got)
	})
}
