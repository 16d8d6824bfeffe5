//go:build deploy && linux

package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/harness"
)

// makeSecrets runs the first step of "make up" in an empty directory.
func makeSecrets(t *testing.T) (path string) {
	dir := t.TempDir()
	output(t, command(t, "make", "--directory", dir, "--file", repository+"/Makefile", "deploy/.env"))
	return filepath.Join(dir, "deploy/.env")
}

func TestComposeStartsOnlyWithSecretsOfItsOwn(t *testing.T) {
	t.Parallel()
	path, others := makeSecrets(t), read(t, makeSecrets(t))
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("want a private file, got %v, %v", info, err)
	}
	secrets := read(t, path)
	for line := range strings.Lines(secrets) {
		name, secret, _ := strings.Cut(line, "=")
		if len(secret) < 32 || strings.Contains(others, secret) {
			t.Errorf("%s is not random", name)
		}
		lacking := write(t, ".env", strings.Replace(secrets, line, "", 1))
		wantFailure(t, command(t, "docker-compose", "--file", "deploy/compose.yaml", "--env-file", lacking, "config"), name)
	}
}

func TestComposeGivesTheGatewayAValidEnvironmentAndPublishesOnLoopback(t *testing.T) {
	t.Parallel()
	compose := command(t, "docker-compose", "--file", "deploy/compose.yaml", "--env-file", makeSecrets(t), "config", "--format", "json")
	compose.Env = append(compose.Env, "ANTHROPIC_API_KEY=from-the-shell")
	services := gjson.Get(output(t, compose), "services")

	var env []string
	for name, value := range services.Get("gateway.environment").Map() {
		env = append(env, name+"="+value.Str)
	}
	output(t, harness.Command(t.TempDir(), env, "check"))
	if got := services.Get("gateway.environment.ANTHROPIC_API_KEY").Str; got != "from-the-shell" {
		t.Errorf("the provider's key is %q", got)
	}
	for name, service := range services.Map() {
		if port := service.Get(`ports.#(host_ip!="127.0.0.1")`); port.Exists() || len(service.Get("ports.#.host_ip").Array()) != len(service.Get("ports").Array()) {
			t.Errorf("%s is open to the network: %s", name, service.Get("ports"))
		}
		for _, source := range service.Get(`volumes.#(type=="bind")#.source`).Array() {
			read(t, source.Str)
		}
	}
}
