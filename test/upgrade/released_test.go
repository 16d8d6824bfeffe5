//go:build upgrade || record

package upgrade

import (
	"os"
	"path/filepath"
	"testing"
)

// released returns the path of the released gateway.
func released(t *testing.T) string {
	t.Helper()
	path, err := filepath.Abs("../../bin/gateway-" + filepath.Base(fixtures))
	must(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; make test-upgrade builds it", err)
	}
	return path
}
