//go:build deploy && linux

package deploy

import (
	"strings"
	"testing"

	"drover/test/harness"
)

func TestSystemdFindsNoFaultInTheUnit(t *testing.T) {
	t.Parallel()
	unit := strings.Replace(read(t, repository, "deploy/systemd/drover.service"), "/usr/local/bin/gateway", harness.Binary, 1)
	// An unknown setting is only a warning.
	if out := output(t, command(t, "systemd-analyze", "verify", write(t, "drover.service", unit))); strings.Contains(out, "drover.service") {
		t.Error(out)
	}
}
