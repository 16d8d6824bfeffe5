package harness

import (
	"net/http"
	"os/exec"
	"strconv"
	"strings"

	"drover/test/testservers"
)

// Metric reads one series, such as name{label="value"}. One that is missing is 0.
func (g *Gateway) Metric(series string) float64 {
	_, rest, _ := strings.Cut(g.Admin(http.MethodGet, "/metrics", "").Body, "\n"+series+" ")
	line, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(line, 64)
	return value
}

// AwaitIdle waits until no model, key or team has anything in flight, waiting or reserved.
func (g *Gateway) AwaitIdle() {
	g.t.Helper()
	Eventually(g.t, "nothing is in flight, waiting or reserved", func() bool {
		limits := g.Admin(http.MethodGet, "/admin/limits", "").Want(http.StatusOK)
		for _, scope := range limits.Get("[models,keys,teams].@flatten").Array() {
			if scope.Get("in_flight").Num+scope.Get("waiting").Num != 0 || scope.Get("budget.reserved_usd").Num != 0 {
				return false
			}
		}
		return true
	})
}

// LimitFileSize makes writes fail past a size in bytes, as on a full disk, until the size is "unlimited".
func (g *Gateway) LimitFileSize(size string) {
	g.t.Helper()
	prlimit := testservers.Program(g.t, "prlimit")
	if out, err := exec.Command(prlimit, "--pid", strconv.Itoa(g.PID()), "--fsize="+size+":").CombinedOutput(); err != nil {
		g.t.Fatalf("prlimit: %v: %s", err, out)
	}
}
