//go:build deploy && linux

package deploy

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// instructions returns the arguments of each of the Dockerfile's instructions of one kind.
func instructions(t *testing.T, kind string) (arguments []string) {
	for line := range strings.Lines(strings.ReplaceAll(read(t, repository, "Dockerfile"), "\\\n", "")) {
		if rest, ok := strings.CutPrefix(line, kind+" "); ok {
			arguments = append(arguments, strings.TrimSpace(rest))
		}
	}
	return arguments
}

func execForm(t *testing.T, kind string) (args []string) {
	_, list, _ := strings.Cut(instructions(t, kind)[0], "[")
	must(t, json.Unmarshal([]byte("["+list), &args))
	return args
}

// buildImage runs the Dockerfile's commands on what .dockerignore lets through, and returns the image's root.
func buildImage(t *testing.T, user string) (root string) {
	context, root := t.TempDir(), t.TempDir()
	for line := range strings.Lines(read(t, repository, ".dockerignore")) {
		if path, kept := strings.CutPrefix(strings.TrimSpace(line), "!"); kept {
			output(t, command(t, "cp", "-R", path, context))
		}
	}
	for _, script := range instructions(t, "RUN") {
		if script == "go mod download" { // It only fills a cache, and would use the network.
			continue
		}
		run := command(t, "sh", "-ec", strings.NewReplacer(" /image", " "+root, " /data", " "+root+"/data").Replace(script))
		run.Dir, run.Env = context, append(os.Environ(), "VERSION=1.2.3")
		output(t, run)
	}
	if !slices.Contains(instructions(t, "COPY"), "--from=build --chown="+user+" /data /data") {
		t.Fatalf("the volume does not belong to %s", user)
	}
	output(t, command(t, "chown", user, filepath.Join(root, "data")))
	must(t, os.Chmod(root, 0o755))
	return root
}

func TestTheImageServesWithOneProviderKeyAndPassesItsHealthCheck(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 && os.Getenv("CI") != "true" {
		t.Skip("chroot needs root")
	}
	user := instructions(t, "USER")[0]
	root := buildImage(t, user)
	inImage := func(args ...string) []string { return append([]string{"chroot", "--userspec", user, root}, args...) }

	// The container has a network of its own, with loopback alone.
	container := command(t, "unshare", slices.Concat([]string{"--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"},
		inImage(slices.Concat(execForm(t, "ENTRYPOINT"), execForm(t, "CMD"))...))...)
	container.Env = slices.Concat(container.Env, instructions(t, "ENV"), []string{"OPENAI_API_KEY=never-sent"})
	key := background(t, container)(`(?s)only this once:\s+(\S+).*"listening"`)
	pid := strconv.Itoa(container.Process.Pid)
	beside := func(args ...string) *exec.Cmd {
		return command(t, "nsenter", append([]string{"--net", "--target", pid}, args...)...)
	}

	output(t, beside(inImage(execForm(t, "HEALTHCHECK")...)...))
	if models := output(t, beside("curl", "--silent", "--header", "Authorization: Bearer "+key, "http://127.0.0.1:8080/v1/models")); !strings.Contains(models, `"auto"`) {
		t.Errorf("the route auto is missing: %s", models)
	}
	if version := output(t, beside(inImage(append(execForm(t, "ENTRYPOINT"), "version")...)...)); !strings.Contains(version, "1.2.3") {
		t.Errorf("the version is %s", version)
	}
	if regexp.MustCompile(`Uid:\s+0\s`).MatchString(read(t, "/proc", pid, "status")) {
		t.Error("the gateway runs as root")
	}
	must(t, container.Process.Signal(syscall.SIGTERM))
	must(t, container.Wait())
	_, err := os.Stat(filepath.Join(root, instructions(t, "VOLUME")[0], "spool"))
	must(t, err)
}
