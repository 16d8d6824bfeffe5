package detect

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
)

// Pattern is an owner's detector: a regular expression in RE2 syntax, and the Kind of its findings.
type Pattern struct {
	Name, Regex string
}

type compiledPattern struct {
	kind  string
	regex *regexp.Regexp
}

func (p Pattern) compile() (compiledPattern, error) {
	if p.Name == "" {
		return compiledPattern{}, errors.New("it needs a name")
	}
	tree, err := syntax.Parse(p.Regex, syntax.Perl)
	if err != nil {
		return compiledPattern{}, err
	}
	if matchesEmpty(tree) {
		return compiledPattern{}, errors.New("it matches the empty text")
	}
	regex, err := regexp.Compile(p.Regex)
	return compiledPattern{p.Name, regex}, err
}

// matchesEmpty reads the syntax, since a trial on "" would miss `\b`, which is empty only beside a word.
func matchesEmpty(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return false
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, matchesEmpty)
	case syntax.OpRepeat:
		return re.Min == 0 || matchesEmpty(re.Sub[0])
	case syntax.OpConcat:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !matchesEmpty(sub) })
	default:
		return true
	}
}

func (p compiledPattern) find(dst []Finding, text []byte) []Finding {
	for _, span := range p.regex.FindAllIndex(text, -1) {
		dst = append(dst, Finding{Kind: p.kind, Start: span[0], End: span[1]})
	}
	return dst
}
