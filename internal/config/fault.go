package config

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Fault is one thing wrong with a configuration. It never holds a secret.
type Fault struct {
	// File is empty for an admin API body, and Line is zero when it is unknown.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Path names the field, as in models[2].limits.rpm. Message continues it.
	Path       string `json:"path,omitempty"`
	Message    string `json:"message"`
	Suggestion string `json:"suggestion,omitempty"`
}

func (f Fault) String() string {
	text := strings.TrimSpace(f.Path + " " + f.Message)
	if f.Suggestion != "" {
		text += "; " + f.Suggestion
	}
	switch {
	case f.File == "":
		return text
	case f.Line == 0:
		return f.File + ": " + text
	}
	return fmt.Sprintf("%s:%d: %s", f.File, f.Line, text)
}

// Faults is the error of a bad configuration: all its faults, in the file's order.
type Faults []Fault

func (faults Faults) Error() string {
	lines := make([]string, len(faults))
	for i, f := range faults {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// suggest offers the choice that is a few slips away from word, or else lists
// the choices if they are few.
func suggest(word string, choices []string) string {
	const mostListed = 16
	best, least := "", len(word)/4+2
	for _, choice := range choices {
		if choice != word && norm.NFC.String(choice) == norm.NFC.String(word) {
			return fmt.Sprintf("copy %q, whose accents are encoded another way", choice)
		}
		if d := distance(strings.ToLower(word), strings.ToLower(choice)); d < least {
			best, least = choice, d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(choices) == 0 || len(choices) > mostListed:
		return ""
	}
	return "the choices are " + strings.Join(choices, ", ")
}

// distance counts the insertions, deletions and changes that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
