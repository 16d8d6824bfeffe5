package litellm

import (
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// reference is LiteLLM's way to name a variable, or the shell's, which files get from envsubst.
var reference = regexp.MustCompile(`^(?:os\.environ/([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}|\$([A-Z_][A-Z0-9_]*))$`)

// The samples stand for variables in a rehearsal.
const sampleNumber, sampleURL = "1", "http://sample.invalid"

func (c *converter) readEnvironment(variables *value) {
	for _, name := range variables.keys() {
		v := variables.get(name)
		if text := v.text(); strings.ContainsAny(text, "{}") || reference.MatchString(text) {
			v.drop("set the variable instead", "it cannot be a default")
		} else if text != "" {
			c.defaults[name] = text
		}
	}
	if len(c.defaults) > 0 {
		variables.note("set any others yourself", "becomes the defaults of the variables that the result uses")
	}
}

// variable refers to a variable. An optional one may be unset.
func (c *converter) variable(name, sample string, optional bool) string {
	fallback, hasDefault := c.defaults[name]
	switch {
	case c.rehearsal:
		// The name keeps different variables apart. A tenant's id, for one, may have no underscore.
		return strings.ReplaceAll(sample, "sample", strings.ReplaceAll(name, "_", "-"))
	case hasDefault || optional:
		return "${" + name + ":-" + fallback + "}"
	}
	c.variables[name] = true
	return "${" + name + "}"
}

func (v *value) variableName() string {
	m := reference.FindStringSubmatch(v.text())
	if m == nil {
		return ""
	}
	return m[1] + m[2] + m[3]
}

// carry returns the text as the gateway's configuration spells it.
func (v *value) carry(sample string) string {
	if name := v.variableName(); name != "" {
		return v.c.variable(name, sample, false)
	}
	if strings.HasPrefix(v.text(), "os.environ/") {
		v.drop("", "a variable's name has only letters, digits and underscores")
		return ""
	}
	return literal(v.text())
}

// literal keeps the gateway from reading a variable into text.
func literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// url carries an address without its trailing slash. It reports false for one that is not valid.
func (v *value) url() (_ string, ok bool) {
	if v.variableName() != "" {
		return v.carry(sampleURL), true
	}
	u, err := url.Parse(v.text())
	return strings.TrimRight(literal(v.text()), "/"), err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// float reads a number that is written out.
func (v *value) float() (_ float64, ok bool) {
	const most = 1e12
	if v.text() == "" {
		return 0, false
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(v.text(), "_", ""), 64)
	if ok = err == nil && f >= 0 && f <= most; !ok {
		v.drop("write it as in 150_000 or 2.5", "it must be a number, 0 or more")
		return 0, false
	}
	return f, true
}

// positive carries a number above zero, or a variable. round fits the number to its use.
func (v *value) positive(round func(float64) float64) number {
	if v.variableName() != "" {
		return number(v.carry(sampleNumber))
	}
	f, ok := v.float()
	if ok && f == 0 {
		v.drop("", "it is zero")
	}
	if f == 0 {
		return ""
	}
	return format(round(f))
}

func (v *value) count() number { return v.positive(math.Ceil) }

func (v *value) seconds() number {
	return v.positive(func(f float64) float64 { return math.Ceil(f*1000) / 1000 })
}

// perMillion turns dollars for a token into dollars for a million, to the nano-dollar.
func (v *value) perMillion() number { return v.times(1e6) }

// times scales a cost, to whole nano-dollars.
func (v *value) times(factor float64) number {
	f, ok := v.float()
	if !ok {
		return ""
	}
	return format(math.Round(f*(factor*1e9)) / 1e9)
}

func format(f float64) number { return number(strconv.FormatFloat(f, 'f', -1, 64)) }
