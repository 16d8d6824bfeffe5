//go:build routing

package replay

import (
	"slices"
	"testing"

	"drover/test/testservers"
)

var recorded = []struct {
	file   string
	models []string
}{
	{"runs/swe_bench", []string{"claude-opus-4-8", "MiniMax-M3", "DeepSeek-V4-Pro", "Gemini-3-Flash", "Qwen3.5-Flash"}},
	{"runs/swt_bench", []string{"GPT-5.5", "MiniMax-M3", "DeepSeek-V3.2-Reasoner", "Gemini-3-Flash", "Qwen3.5-Flash"}},
	{"runs/agentdojo", []string{"claude-3-7-sonnet-20250219", "gpt-4o-mini-2024-07-18", "gemini-2.0-flash-001", "claude-3-haiku-20240307"}},
	{"runs/workbench", []string{"gpt-4-0125-preview", "mixtral-8x7b-instruct-v0.1", "gpt-3.5-turbo-instruct"}},
	{"outcomes-wide/arena_hard", nil},
	{"outcomes-wide/japanese", nil},
	{"outcomes/gsm8k_4o", nil},
	{"outcomes/bfcl_4o", nil},
}

func TestThePolicyMeetsItsTargetsOnRecordedRuns(t *testing.T) {
	for _, tt := range recorded {
		t.Run(tt.file, func(t *testing.T) {
			t.Parallel()
			w, err := Read(testservers.Shared(t, "routing/"+tt.file+".jsonl.gz"), tt.models, 0.06)
			if err != nil {
				t.Fatal(err)
			}
			full := replayed(t, w, func(*Options) {})
			if full.Held < 18 || full.LeastKept < 0.94 || full.Saved < 0.75*full.BestSaving {
				t.Error("the quality was not held, or too little was saved")
			}
			early := replayed(t, w, func(o *Options) { o.Runs = 1000 })
			if early.LeastKept < 0.92 {
				t.Error("the first 1,000 runs lost too much")
			}
			sparse := replayed(t, w, func(o *Options) { o.Feedback = 0.2 })
			if sparse.Held < 18 || sparse.Saved < 0.45*sparse.BestSaving {
				t.Error("with one run in five scored, the quality was not held, or too little was saved")
			}
			if given := full.Intervals + early.Intervals + sparse.Intervals; full.Intervals < 40 || 10*(full.Covered+early.Covered+sparse.Covered) < 9*given {
				t.Error("too few intervals held the true value")
			}
			if slices.Contains([]string{"swe_bench", "swt_bench", "agentdojo"}, w.Name) {
				if r := replayed(t, w, func(o *Options) { o.Retry = true }); r.LeastKept < 1 || r.Saved < 0.4 {
					t.Error("a retry did not keep all the quality and save 40%")
				}
			}
			// Elsewhere the candidate is so poor already that the best mix keeps most of its small share.
			if full.BestSaving > 0.1 {
				if r := replayed(t, w, func(o *Options) { o.Runs, o.HalveAt = 3500, 3000 }); r.Reacted < 18 {
					t.Error("a candidate whose success halved kept its share for 500 runs")
				}
			}
		})
	}
}
