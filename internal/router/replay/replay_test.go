package replay

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// graded has a baseline that scores 0.9, a cheap model that scores 0.75, and a dear one that is worse.
func graded() *Workload {
	w := &Workload{Models: []string{"big", "small", "dear"}}
	for i := range 20 {
		passes := func(of20 int) float64 { return float64(min(max(of20-i, 0), 1)) }
		w.Rows = append(w.Rows, []Outcome{{passes(18), 1}, {passes(15), 0.1}, {passes(12), 2}})
	}
	return w
}

func TestReplaysKeepTheQualityAndSave(t *testing.T) {
	for _, tt := range []struct {
		name        string
		change      func(*Options)
		kept, saved float64
	}{
		{"every run scored", func(*Options) {}, 0.95, 0.21},
		{"one in five scored", func(o *Options) { o.Feedback = 0.2 }, 0.95, 0.15},
		{"late scores and a stale mix", func(o *Options) { o.Delay, o.Batch = 300, 500 }, 0.95, 0.19},
		{"a retry", func(o *Options) { o.Retry = true }, 0.999, 0.5},
		{"a noisy judge that feedback checks", func(o *Options) { o.Feedback, o.Judge, o.JudgeError = 0.1, 1, 0.2 }, 0.95, 0.12},
		{"a halving", func(o *Options) { o.HalveAt = 3000 }, 0.95, 0.12},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := replayed(t, graded(), func(o *Options) { o.Runs, o.Seeds = 6000, 5; tt.change(o) })
			if r.Kept < tt.kept || r.LeastKept < 0.94 || r.Saved < tt.saved || r.Covered < 8 {
				t.Errorf("want %g kept and %g saved", tt.kept, tt.saved)
			}
		})
	}
}

func TestAnUncheckedNoisyJudgeHidesALoss(t *testing.T) {
	r := replayed(t, graded(), func(o *Options) { o.Seeds, o.Feedback, o.Judge, o.JudgeError = 5, 0, 1, 0.2 })
	// 30% of the runs can go to the cheap model, and each saves 0.9.
	if r.Kept >= 0.95 || math.Abs(r.BestSaving-0.27) > 1e-9 {
		t.Error("want under 95% kept, and a best saving of 27%")
	}
}

func TestABadFileIsRefusedWithItsLine(t *testing.T) {
	const good = `{"weak":0,"strong":1,"runs":{"a":[{"success":1,"cost":2}],"b":{"success":0.5,"cost":1}}}` + "\n"
	both := []string{"a", "b"}
	for _, tt := range []struct {
		text   string
		models []string
		want   string
	}{
		{good + `{"weak":"1","strong":1}`, nil, `:2: "weak" must be a number from 0 to 1`},
		{good + `{"weak":1,"strong":7}`, nil, `:2: "strong" must be`},
		{good + `{"runs":{}}`, nil, `:2: the row has "runs"`},
		{good + `{"runs":{"a":[{"success":1,"cost":-1}]}}`, both, `:2: the run of "a": "cost" must be`},
		{good + `{"weak":1}`, both, `:2: "runs" must be an object`},
		{good, []string{"a", "c"}, `no run of the model "c"`},
		{`{"weak":1,"strong":0}`, nil, "never scores"},
		{"\n", nil, "has no rows"},
		{good + `{"runs":{"a":[]}}`, both, "<nil>"},
	} {
		path := filepath.Join(t.TempDir(), "rows.jsonl")
		if err := os.WriteFile(path, []byte(tt.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path, tt.models, 0.06); !strings.Contains(fmt.Sprint(err), tt.want) {
			t.Errorf("%s gave %v, want %s", tt.text, err, tt.want)
		}
	}
}

func replayed(t *testing.T, w *Workload, change func(*Options)) Result {
	t.Helper()
	o := Defaults
	change(&o)
	r := Run(w, o)
	t.Logf("%+v", r)
	return r
}
