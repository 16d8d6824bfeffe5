package config

import (
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"drover/internal/billing"
)

// maxName bounds the name of anything, in bytes.
const maxName = 200

func (n *node) text() string {
	if n.given() && n.value.Kind != yaml.ScalarNode {
		n.fail("must be a single value, not a list or a mapping")
	}
	return n.scalar
}

// name reads text that is fit for a header, a label and a log line.
func (n *node) name() string {
	name := n.required("a name").text()
	if len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl) {
		n.fail("must be one line of at most %d bytes", maxName)
	}
	return name
}

// foreignVariable is how a shell, Windows or LiteLLM names a variable. Taken as text, it would be a key that anyone can guess.
var foreignVariable = regexp.MustCompile(`(^|\s)(\$[A-Z_][A-Z0-9_]*|%[A-Z_][A-Z0-9_]*%|os\.environ/\w+)$`)

// secret reads a credential, which has to travel in a header.
func (n *node) secret() string {
	if n.doc.expand && n.given() && foreignVariable.MatchString(n.value.Value) {
		n.advise("write ${NAME}", "names a variable in a form that is not expanded")
	}
	if strings.ContainsFunc(n.text(), func(r rune) bool { return r < ' ' || r > '~' }) {
		n.advise("paste it again as plain text", "holds a line break or a character that is not ASCII")
	}
	return n.scalar
}

// filePath reads a path. Only a shell expands ~, and here it would be a new directory's name.
func (n *node) filePath() string {
	if n.text() == "~" || strings.HasPrefix(n.scalar, "~/") {
		n.advise("write the whole path, or start it with ${HOME}", "starts with ~, which is not expanded")
	}
	return n.scalar
}

// mustBe notes that a value is of the wrong kind. It quotes the file, never a
// variable's value, and only what is too short to be a misplaced secret.
func (n *node) mustBe(kind string) {
	const mostQuoted = 16
	if written := n.value.Value; written != "" && len(written) <= mostQuoted {
		n.fail("must be %s, not %q", kind, written)
	}
	n.fail("must be %s", kind)
}

// digits is a number's text without the underscores that may group it.
func (n *node) digits() string { return strings.ReplaceAll(n.text(), "_", "") }

// number reads a number that is not negative.
func (n *node) number(fallback float64) float64 {
	const most = 1e15
	if !n.given() {
		return fallback
	}
	if f, err := strconv.ParseFloat(n.digits(), 64); err == nil && f >= 0 && f <= most {
		return f
	}
	n.mustBe("a number, 0 or more")
	return fallback
}

func (n *node) count(fallback int) int {
	f := n.number(float64(fallback))
	if f != math.Trunc(f) {
		n.mustBe("a whole number")
	}
	return int(f)
}

func (n *node) positive(fallback int) int {
	count := n.count(fallback)
	if n.given() && count == 0 {
		n.mustBe("1 or more")
	}
	return count
}

func (n *node) money(fallback billing.Money) billing.Money {
	if !n.given() {
		return fallback
	}
	amount, err := billing.ParseMoney(n.digits())
	if err != nil || amount < 0 {
		n.mustBe("a number of dollars such as 2.5")
		return fallback
	}
	return amount
}

// duration reads a span such as 1m30s. A bare number is seconds.
func (n *node) duration(fallback time.Duration) time.Duration {
	if !n.given() {
		return fallback
	}
	text := strings.ReplaceAll(n.digits(), " ", "")
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if days, inDays := strings.CutSuffix(text, "d"); inDays {
		var count uint64
		count, err = strconv.ParseUint(days, 10, 16)
		d = time.Duration(count) * 24 * time.Hour
	}
	if err != nil || d < 0 {
		n.mustBe("a duration such as 500ms, 30s, 10m or 24h")
	}
	return d
}

func (n *node) timeout(fallback time.Duration) time.Duration {
	d := n.duration(fallback)
	if n.given() && d == 0 {
		n.mustBe("longer than zero")
	}
	return d
}

func (n *node) boolean(fallback bool) bool {
	switch strings.ToLower(n.text()) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	case "":
	default:
		n.mustBe("true or false")
	}
	return fallback
}

// url reads an address with one of the schemes. It may hold a password, so it is never quoted.
func (n *node) url(schemes ...string) *url.URL {
	u, err := url.Parse(n.text())
	if n.given() && (err != nil || !slices.Contains(schemes, u.Scheme) || u.Host == "" && u.Scheme != "unix") {
		n.fail("must be a valid URL that starts with %s://", strings.Join(schemes, ":// or "))
		return &url.URL{}
	}
	return u
}

// choice reads one of a few words, in any case.
func choice[T ~string](n *node, fallback T, choices ...T) T {
	word := strings.ToLower(n.text())
	if word == "" {
		return fallback
	}
	if slices.Contains(choices, T(word)) {
		return T(word)
	}
	words := make([]string, len(choices))
	for i, c := range choices {
		words[i] = string(c)
	}
	n.advise(suggest(word, words), "has an unknown value")
	return fallback
}

// each reads every item of a list. It returns nil only for a list that was left out.
func each[T any](list *node, read func(*node) T) []T {
	if !list.present() {
		return nil
	}
	values := []T{}
	for _, item := range list.items() {
		values = append(values, read(item.required("it a value, or remove it")))
	}
	return values
}

// claim enters a value under a name that must be new.
func claim[T any](names map[string]T, n *node, value T) {
	if _, taken := names[n.scalar]; taken {
		n.advise("give each its own name", "repeats %q", n.scalar)
	} else if n.scalar != "" {
		names[n.scalar] = value
	}
}

// refer returns what a name stands for.
func refer[T any](names map[string]*T, n *node, kind string) *T {
	found := names[n.text()]
	if found == nil && n.given() {
		n.advise(suggest(n.scalar, sortedKeys(names)), "names the %s %q, which is not configured", kind, n.scalar)
	}
	return found
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
