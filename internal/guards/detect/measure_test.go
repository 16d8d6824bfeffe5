package detect

import (
	"bytes"
	"encoding/json"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// These measure the figures in docs/detectors.md, on data that the flags name.
var (
	labelled = flag.String("labelled", "", "a directory of JSON files in the format of Presidio's data sets")
	source   = flag.String("source", "", "a directory of source code")
	list     = flag.Bool("list", false, "print each miss and each false alarm")
)

var kindOfLabel = map[string]string{
	"EMAIL_ADDRESS": Email, "PHONE_NUMBER": Phone, "CREDIT_CARD": Card, "IBAN_CODE": IBAN, "IP_ADDRESS": IP, "SECRET": Secrets,
}

type labelledText struct {
	Text  string `json:"full_text"`
	Spans []struct {
		Label string `json:"entity_type"`
		Start int    `json:"start_position"` // in characters
		End   int    `json:"end_position"`
	}
}

// BenchmarkRecall counts a value as found only if one finding covers all of it.
// A false alarm is a finding that touches no value of a kind that is looked for.
func BenchmarkRecall(b *testing.B) {
	if *labelled == "" {
		b.Skip("needs -labelled")
	}
	set := allBuiltins(b)
	files, _ := filepath.Glob(filepath.Join(*labelled, "*.json")) // The pattern is valid.
	for _, file := range files {
		var rows []labelledText
		data, err := os.ReadFile(file)
		if err == nil {
			err = json.Unmarshal(data, &rows)
		}
		if err != nil {
			b.Fatal(err)
		}
		values, found, alarms := map[string]int{}, map[string]int{}, 0
		for _, row := range rows {
			findings := set.Find(nil, []byte(row.Text))
			stray := slices.Clone(findings)
			for _, span := range row.Spans {
				kind, ok := kindOfLabel[span.Label]
				if !ok {
					continue
				}
				runes := []rune(row.Text)
				start, end := len(string(runes[:span.Start])), len(string(runes[:span.End]))
				values[kind]++
				if slices.ContainsFunc(findings, func(f Finding) bool { return f.Start <= start && f.End >= end }) {
					found[kind]++
				} else if *list {
					b.Logf("missed %q in %.200q", row.Text[start:end], row.Text)
				}
				stray = slices.DeleteFunc(stray, func(f Finding) bool { return f.Start < end && f.End > start })
			}
			if alarms += len(stray); *list && len(stray) > 0 {
				b.Logf("false alarm %v in %.200q", stray, row.Text)
			}
		}
		b.Logf("%s: %d texts, found %v of %v, %d false alarms", filepath.Base(file), len(rows), found, values, alarms)
	}
}

// BenchmarkSourceCode counts the lines of Go, Python, JavaScript and TypeScript that masking would change.
func BenchmarkSourceCode(b *testing.B) {
	if *source == "" {
		b.Skip("needs -source")
	}
	set := allBuiltins(b)
	lines, changed, kinds := 0, 0, map[string]int{}
	err := filepath.WalkDir(*source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || strings.HasSuffix(path, "_test.go") ||
			!slices.Contains([]string{".go", ".py", ".js", ".ts"}, filepath.Ext(path)) {
			return err
		}
		text, err := os.ReadFile(path)
		lines += bytes.Count(text, []byte("\n"))
		lastLine := -1
		for _, f := range set.Find(nil, text) {
			kinds[f.Kind]++
			line := bytes.LastIndexByte(text[:f.Start], '\n') + 1
			if changed += bytes.Count(text[f.Start:f.End], []byte("\n")); line != lastLine {
				changed++
			}
			if lastLine = line; *list {
				b.Logf("%s %q «%.60s» %s", f.Kind, text[max(line, f.Start-30):f.Start], text[f.Start:f.End], filepath.Base(path))
			}
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	b.Logf("%d of %d lines change", changed, lines)
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		b.Logf("%s: %d", kind, kinds[kind])
	}
}
