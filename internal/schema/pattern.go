package schema

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// maxInstructions bounds the compiled size of all of a schema's patterns.
	maxInstructions = 1 << 17
	// matchWorkPerStep turns a pattern's size times a text's length into steps.
	matchWorkPerStep = 512
	// Parsing expands a Unicode class into a table, and folds the case of a range letter by letter.
	instructionsPerClass, instructionsPerFoldedRange = 512, 8192
	workPerInstruction                               = 300
)

var (
	ignoresCase = regexp.MustCompile(`\(\?[a-zA-Z]*i`)
	wideRange   = regexp.MustCompile(`-(\\x\{|[^\x00-\x7f])`)

	errLargePatterns = errors.New("the patterns are too large")
)

// pattern is a regular expression whose matches count.
type pattern struct {
	*regexp.Regexp
	size  int
	meter *meter
}

func (p *pattern) MatchString(s string) bool {
	p.meter.spend(1 + p.size*len(s)/matchWorkPerStep)
	return p.Regexp.MatchString(s)
}

func (m *meter) compilePattern(text string) (jsonschema.Regexp, error) {
	if known := m.patterns[text]; known != nil {
		return known, nil
	}
	parsing := parsingSize(text)
	m.instructions += parsing
	if m.instructions > maxInstructions {
		return nil, errLargePatterns
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err
	}
	size := patternSize(parsed)
	m.instructions += max(size-parsing, 0)
	if m.instructions > maxInstructions {
		return nil, errLargePatterns
	}
	re, err := regexp.Compile(text)
	if err != nil {
		return nil, err
	}
	m.patterns[text] = &pattern{re, size, m}
	return m.patterns[text], nil
}

// parsingSize estimates, in instructions, what it takes to learn a pattern's size.
func parsingSize(text string) int {
	size := len(text) + instructionsPerClass*(strings.Count(text, `\p`)+strings.Count(text, `\P`))
	if ignoresCase.MatchString(text) {
		size += instructionsPerFoldedRange * len(wideRange.FindAllStringIndex(text, maxInstructions/instructionsPerFoldedRange+1))
	}
	return size
}

// patternSize estimates a pattern's instructions before they are made.
func patternSize(re *syntax.Regexp) int {
	size := 1 + len(re.Rune)/2
	for _, sub := range re.Sub {
		size += patternSize(sub) * max(1, re.Min, re.Max)
	}
	return size
}
