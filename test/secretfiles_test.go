package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/test/harness"
	"drover/test/testservers"
)

func TestAChangedSecretIsPickedUpAndAnUnfinishedEditIsNot(t *testing.T) {
	t.Parallel()
	up, mount := harness.NewUpstream(t, saysHello), t.TempDir()
	// As Kubernetes does it: the file is reached through a link to a folder, and the link is swapped.
	version := 0
	rotate := func(secret string) {
		version++
		folder := filepath.Join(mount, fmt.Sprint(version))
		for _, err := range []error{
			os.Mkdir(folder, 0o700), os.WriteFile(filepath.Join(folder, "key"), []byte(secret), 0o600),
			os.Symlink(folder, filepath.Join(mount, "next")), os.Rename(filepath.Join(mount, "next"), filepath.Join(mount, "data")),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	rotate("first\n")
	g := harness.Start(t, "providers: [{name: up, type: compatible, base_url: %q, api_key: '${file:%s/data/key}'}]\n"+oneModel, up.URL, mount)
	sends := func(secret string) bool {
		g.Chat(question("m", "go", "")).Want(200)
		return lastSeen(up).Header.Get("Authorization") == "Bearer "+secret
	}
	g.Configure("providers: [")
	rotate("")
	harness.Eventually(t, "the empty file to be refused", func() bool { return strings.Contains(g.Log(), "key is empty") })
	if !sends("first") {
		t.Error("the first secret is not in use")
	}
	rotate("\ufeffsecond\r\n")
	harness.Eventually(t, "the second secret", func() bool { return sends("second") })
}

func TestCheckNamesASecretsFileThatCannotBeRead(t *testing.T) {
	t.Parallel()
	sh := shell{t: t, dir: t.TempDir()}
	sh.write("two-lines", "top\nsecret")
	sh.write("gateway.yaml", "admin_key: ${file:missing}\nkeys:\n  - name: a\n    key: ${file:.}\n  - name: b\n    key: ${file:two-lines}")
	sh.configured(1, "check").hides("secret").says("gateway.yaml:1: admin_key cannot be read from its file", "missing: no such file", "is not a plain file", "keys[1].key holds a line break")
}

func TestTheLogSaysThatANewDatabaseSecretNeedsARestart(t *testing.T) {
	t.Parallel()
	sh, url := shell{t: t, dir: t.TempDir()}, testservers.Postgres(t).URL
	sh.write("url", url)
	g := harness.Start(t, "database: {url: '${file:%s/url}'}", sh.dir)
	sh.write("url", "postgres://drover:new-password@127.0.0.1:1/drover")
	harness.Eventually(t, "the warning", func() bool {
		return strings.Contains(g.Log(), `needs a restart, and keeps its old value until then","settings":["database.url"]`)
	})
	if audit := g.Admin("GET", "/admin/audit", "").Want(200, "data.0.after.changed_secrets.0", "file:"+sh.dir+"/url"); strings.Contains(audit.Body+g.Log(), "new-password") {
		t.Error("the password is shown")
	}
}
