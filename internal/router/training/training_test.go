package training

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"drover/internal/router/learned"
	"drover/internal/router/weights"
	"drover/internal/server/completions"
	"drover/test/testservers"
)

func readText(t *testing.T, text string) ([]Row, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mine.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(completions.Dialect.Decode, path)
}

const hello = `{"messages":[{"role":"user","content":[{"type":"text","text":"hi"}]}],`

func TestRowsAreReadAsPeopleSaveThem(t *testing.T) {
	rows, err := readText(t, "\uFEFF"+hello+`"id":7,"weak":false,"strong":true}`+"\r\n\r\n"+hello+`"set":"b","weak":0.5,"strong":"1"}`)
	got := column(rows, func(r Row) string { return fmt.Sprintf("%s/%s %v %v", r.Set, r.ID, r.Weak, r.Strong) })
	if err != nil || !slices.Equal(got, []string{"mine/7 0 1", "b/ 0.5 1"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABadRowIsNamedByItsLine(t *testing.T) {
	for line, want := range map[string]string{
		`{"messages":`:                    "one JSON object",
		`{"weak":0,"strong":1}`:           "messages",
		hello + `"weak":0}`:               "strong is missing",
		hello + `"weak":80,"strong":1}`:   "weak must be a number from 0 to 1",
		hello + `"weak":null,"strong":1}`: "not null",
	} {
		_, err := readText(t, hello+`"weak":0,"strong":1}`+"\n\n"+line)
		if err == nil || !strings.Contains(err.Error(), "mine.jsonl:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestWrappedQuestionsStayTogetherAndTemplatesTieNothing(t *testing.T) {
	texts := []string{"How many legs have 3 spiders?", "hi", "hi"}
	for legs := range 7 {
		texts = append(texts, fmt.Sprintf("Answer the question below in JSON.\nHow many legs have %d spiders?", legs))
	}
	if got := groupQuestions(texts); !slices.Equal(got, []int{0, 1, 1, 2, 3, 4, 0, 5, 6, 7}) {
		t.Errorf("got %v", got)
	}
}

func TestAPGRSplitsTiesEvenly(t *testing.T) {
	for want, gains := range map[float64][2]float64{0.75: {1, 0}, 0.5: {1, 1}, 0.25: {0, 1}} {
		outcomes := []outcome{{&example{strong: 1}, learned.Rating{Gain: gains[0]}, nil}, {&example{}, learned.Rating{Gain: gains[1]}, nil}}
		if got := apgr(outcomes, byGain); got != want {
			t.Errorf("scores %v: got %v, want %v", gains, got, want)
		}
	}
}

func TestRowsThatTeachNothingAreRefused(t *testing.T) {
	for want, n := range map[string]int{"too few rows": 10, "no better": 60} {
		var rows []Row
		for i := range n {
			rows = append(rows, Row{Messages: fmt.Appendf(nil, `[{"role":"user","content":"%d"}]`, i), Weak: 1, Strong: 1, decode: completions.Dialect.Decode})
		}
		if _, _, err := Train(rows, 0.06); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTrainingRebuildsTheShippedWeights(t *testing.T) {
	outcomes := testservers.Shared(t, "routing/outcomes")
	rows, err := Read(completions.Dialect.Decode, outcomes)
	if err != nil {
		t.Fatal(err)
	}
	// The outcomes of rows with tools turn on what the router does not read.
	rows = slices.DeleteFunc(rows, func(r Row) bool { return len(r.Tools) > 0 })
	m, r, err := Train(rows, 0.06)
	if err != nil {
		t.Fatal(err)
	}
	q := r.Qualities[slices.Index(reportedQualities, 0.95)]
	if r.Pooled.APGR.Learned < 0.67 || r.WithinSets.Learned < 0.62 || math.Abs(q.Kept-0.96) > 0.01 || q.Saving < 0.45 || r.FellBack > len(rows)/200 {
		t.Errorf("APGR %v pooled and %v within sets, %+v, %d fell back", r.Pooled.APGR, r.WithinSets, q, r.FellBack)
	}
	// Other processors fuse multiplication and addition, which rounds differently.
	if shipped, _ := weights.Shipped(); runtime.GOARCH == "amd64" && !bytes.Equal(m.Encode(), shipped.Encode()) {
		t.Error("the shipped weights are stale; see docs/learned-router.md")
	}
}
