package loops

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"drover/internal/chat"
	"drover/test/testservers"
)

// recordedRun has a hash of each call's arguments, and the start and size of its result.
type recordedRun struct {
	Success float64
	Steps   []struct {
		Calls []struct {
			Name, Args, Result string
			Bytes              int  `json:"result_bytes"`
			IsError            bool `json:"is_error"`
		}
	}
}

// stopped asks before each model call, as the gateway does.
func (r recordedRun) stopped(limit int) bool {
	var messages []chat.Message
	for _, step := range r.Steps {
		if _, found := Find(messages, limit); found {
			return true
		}
		var exchanges []exchange
		for _, c := range step.Calls {
			exchanges = append(exchanges, exchange{c.Name, c.Args, text(fmt.Sprint(c.Result, " ", c.Bytes, c.IsError))})
		}
		messages = withRound(messages, exchanges...)
	}
	return false
}

func recordedRuns(t *testing.T, set string) (all []recordedRun) {
	file, err := os.Open(testservers.Shared(t, "routing/runs/"+set+".jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	for rows := json.NewDecoder(unzipped); rows.More(); {
		var row struct{ Runs map[string][]recordedRun }
		if err := rows.Decode(&row); err != nil {
			t.Fatal(err)
		}
		for _, runs := range row.Runs {
			all = append(all, runs...)
		}
	}
	return all
}

// With -v this prints the table in docs/runaways.md.
func TestTheRecommendedLimitStopsFailuresAndSparesSuccesses(t *testing.T) {
	const recommended = 5
	runs := slices.Concat(recordedRuns(t, "agentdojo"), recordedRuns(t, "workbench"))
	for limit := 2; limit <= 10; limit++ {
		total, stops := map[bool]int{}, map[bool]int{}
		for _, run := range runs {
			total[run.Success == 1]++
			if run.stopped(limit) {
				stops[run.Success == 1]++
			}
		}
		t.Logf("%d stops %d of %d successes, and %d of %d failures", limit, stops[true], total[true], stops[false], total[false])
		if limit == recommended && (stops[true] != 1 || stops[false] != 50) {
			t.Error("the manual has other figures for the recommended limit")
		}
	}
}
