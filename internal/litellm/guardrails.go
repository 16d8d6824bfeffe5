package litellm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"drover/internal/guards/detect"
)

type guard struct {
	Name     string    `yaml:"name"`
	Detect   []string  `yaml:"detect,omitempty,flow"`
	Patterns []pattern `yaml:"patterns,omitempty"`
	Model    string    `yaml:"model,omitempty"`
	Action   string    `yaml:"action"`
}

type pattern struct {
	Name  string `yaml:"name"`
	Regex string `yaml:"regex"`
}

// detectors gives the detector for a pattern of LiteLLM's content filter, or for one of Presidio's entities.
var detectors = map[string]string{
	"email": detect.Email, "email_address": detect.Email,
	"phone": detect.Phone, "us_phone": detect.Phone, "phone_number": detect.Phone,
	"visa": detect.Card, "mastercard": detect.Card, "amex": detect.Card, "discover": detect.Card, "credit_card": detect.Card,
	"iban": detect.IBAN, "iban_code": detect.IBAN,
	"ipv4": detect.IP, "ipv6": detect.IP, "ip_address": detect.IP,
	"aws_access_key": detect.Secrets, "aws_secret_key": detect.Secrets, "github_token": detect.Secrets,
	"slack_token": detect.Secrets, "generic_api_key": detect.Secrets,
}

// guardrail is one of LiteLLM's. It becomes a guard for each of its actions.
type guardrail struct {
	name   string
	guards []*guard
}

func (c *converter) readGuardrail(entry *value) {
	params := entry.get("litellm_params")
	entry.get("guardrail_info") // It only describes.
	if !checksRequests(params.get("mode")) {
		entry.drop("", "guards check requests, and its mode does not")
		return
	}
	rail := &guardrail{name: plainName(entry.get("guardrail_name").text(), "guardrail")}
	switch kind := params.get("guardrail").text(); kind {
	case "litellm_content_filter":
		rail.readPatterns(params.get("patterns"))
		rail.readWords(params.get("blocked_words"))
	case "hide-secrets":
		rail.detect("mask", detect.Secrets)
	case "presidio":
		params.get("output_parse_pii") // Masked values always come back.
		entities := params.get("pii_entities_config")
		for _, name := range entities.keys() {
			rail.readNamed(entities.get(name), name, entities.get(name))
		}
		if !entities.given() {
			rail.detect("mask", detect.Email, detect.Phone, detect.Card, detect.IBAN, detect.IP)
		}
		entry.note("for names and places, add an http guard as in docs/guards.md", "is carried by the built-in detectors, without Presidio")
	case "openai_moderation":
		at := slices.IndexFunc(c.out.Providers, func(p *provider) bool { return p.Type == "openai" })
		if at < 0 || params.get("api_base").given() {
			entry.drop("add its provider, and a guard with its model", "no provider here serves its model")
			return
		}
		rail.with("block").Model = c.out.Providers[at].Name + "/" + cmp.Or(literal(params.get("model").text()), "omni-moderation-latest")
	default:
		entry.drop("put it behind an http guard, as in docs/guards.md", "the gateway has no equal of %q", kind)
		return
	}
	c.addGuards(entry, rail.guards, slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(params.get("default_on").text())))
}

func (c *converter) addGuards(entry *value, guards []*guard, onByDefault bool) {
	for _, g := range guards {
		if len(guards) > 1 {
			g.Name += "-" + g.Action
		}
		g.Name = freeName(g.Name, func(name string) bool {
			return slices.ContainsFunc(c.out.Guards, func(other *guard) bool { return other.Name == name })
		})
		if c.out.Guards = append(c.out.Guards, g); onByDefault {
			c.out.Policy.Guards = append(c.out.Policy.Guards, g.Name)
		} else {
			entry.note("name it in a policy.guards", "becomes the guard %q, which is off: a request cannot ask for one", g.Name)
		}
	}
	if len(guards) == 0 {
		entry.note("", "makes no guard")
	}
}

// checksRequests reads a mode or a list of them.
func checksRequests(mode *value) (checks bool) {
	modes := []*value{mode}
	if mode.given() && mode.node.Kind == yaml.SequenceNode {
		modes = mode.items()
	}
	for _, m := range modes {
		if text := m.text(); text == "pre_call" || text == "during_call" || !m.given() {
			checks = true
		} else if len(modes) > 1 {
			m.drop("", "guards check only requests")
		}
	}
	return checks
}

var notPlain = regexp.MustCompile(`^[^A-Za-z]+|[^\w-]+`)

func plainName(name, fallback string) string {
	name = strings.Trim(notPlain.ReplaceAllString(name, "-"), "-")
	return cmp.Or(name[:min(len(name), 48)], fallback)
}

// with returns the guard that has an action. Whatever is not MASK blocks.
func (r *guardrail) with(action string) *guard {
	if action = strings.ToLower(action); action != "mask" {
		action = "block"
	}
	for _, g := range r.guards {
		if g.Action == action {
			return g
		}
	}
	r.guards = append(r.guards, &guard{Name: r.name, Action: action})
	return r.guards[len(r.guards)-1]
}

func (r *guardrail) detect(action string, names ...string) {
	g := r.with(action)
	g.Detect = slices.Compact(slices.Sorted(slices.Values(append(g.Detect, names...))))
}

func (r *guardrail) readNamed(at *value, name string, action *value) {
	switch name = strings.ToLower(name); {
	case detectors[name] != "":
		r.detect(action.text(), detectors[name])
	case name == "us_ssn":
		r.addPattern(at, name, `\b\d{3}-\d{2}-\d{4}\b`, action)
	default:
		at.drop("add a pattern, or an http guard", "no detector finds %q", name)
	}
}

func (r *guardrail) readPatterns(list *value) {
	for _, p := range list.items() {
		if p.get("pattern_type").text() == "regex" { // LiteLLM ignores case.
			r.addPattern(p, plainName(p.get("name").text(), "pattern"), "(?i)"+p.get("pattern").text(), p.get("action"))
		} else {
			r.readNamed(p, p.get("pattern_name").text(), p.get("action"))
		}
	}
}

func (r *guardrail) readWords(list *value) {
	for _, word := range list.items() {
		word.get("description")
		r.addPattern(word, "keyword", "(?i)"+regexp.QuoteMeta(word.get("keyword").text()), word.get("action"))
	}
}

func (r *guardrail) addPattern(at *value, name, regex string, action *value) {
	if _, err := detect.New(nil, []detect.Pattern{{Name: name, Regex: regex}}); err != nil {
		at.drop("write it in RE2's syntax, which has no look-around", "its pattern cannot be used")
		return
	}
	g := r.with(action.text())
	g.Patterns = append(g.Patterns, pattern{name, literal(regex)})
}
