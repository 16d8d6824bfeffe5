package config

import (
	"net/http"
	"slices"
	"time"

	"drover/internal/chat"
	"drover/internal/guards/detect"
)

// Action is what a guard does about a finding.
type Action string

// The actions.
const (
	MaskFindings   Action = "mask"
	BlockFindings  Action = "block"
	ReportFindings Action = "report"
)

const defaultGuardTimeout = 5 * time.Second

// Guard checks what goes to providers. It has exactly one of Detectors, Model and HTTP.
type Guard struct {
	Name   string
	Action Action

	Detectors *detect.Set
	Model     *Model
	HTTP      *Endpoint
	// AllowOnError lets a request go on when the model or the service cannot answer.
	AllowOnError bool
}

// Guard returns the guard of that name, or nil.
func (c *Config) Guard(name string) *Guard { return c.guards[name] }

// GuardsFor returns the guards of the top level, the route, the team and the key together, in the
// file's order. The route may be nil. It refuses a key whose guards are not all there.
func (c *Config) GuardsFor(key *Key, route *Route) ([]*Guard, *chat.Error) {
	names := slices.Concat(c.policy.Guards, key.Policy.Guards)
	if key.team != nil {
		names = append(names, key.team.Policy.Guards...)
	}
	names = route.appendGuards(names)
	if len(names) == 0 {
		return nil, nil
	}
	for _, name := range names {
		if c.guards[name] == nil {
			return nil, chat.Errorf(http.StatusServiceUnavailable, chat.CodeGuardUnavailable,
				"the key %q has the guard %q, which the gateway lacks; an admin must restore the guard, or change the key or its team", key.Name, name)
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Guards), func(g *Guard) bool { return !slices.Contains(names, g.Name) }), nil
}

// appendGuards takes in those of the routes that r may lead to, since a request is checked before it is routed.
func (r *Route) appendGuards(names []string) []string {
	if r == nil {
		return names
	}
	for _, candidate := range r.Candidates {
		if candidate.Route != r {
			names = candidate.Route.appendGuards(names)
		}
	}
	return append(names, r.Policy.Guards...)
}

// readGuards comes after all that has a policy, and after the models.
func (c *Config) readGuards(root *node) {
	c.guards = map[string]*Guard{}
	c.Guards, c.GuardSecret = each(root.get("guards"), c.readGuard), root.get("guard_secret").sharedSecret()
	for _, owner := range policyOwners(root) {
		for _, name := range owner.get("policy").get("guards").items() {
			refer(c.guards, name, "guard")
		}
	}
}

func (c *Config) readGuard(n *node) *Guard {
	g := &Guard{Name: readPlainName(n.get("name")), AllowOnError: choice(n.get("on_error"), "refuse", "refuse", "allow") == "allow"}
	claim(c.guards, n.get("name"), g)
	kinds, usual := 0, MaskFindings
	if g.Detectors = readDetectors(n); g.Detectors != nil {
		kinds++
	}
	if model := n.get("model"); model.given() {
		g.Model, usual = c.readModelName(model), BlockFindings
		kinds++
	}
	if service := n.get("http"); service.present() {
		service.get("url").required("the address to ask")
		g.HTTP = new(readEndpoint(service))
		g.HTTP.Timeout = service.get("timeout").timeout(defaultGuardTimeout)
		kinds++
	}
	g.Action = choice(n.get("action"), usual, MaskFindings, BlockFindings, ReportFindings)
	switch {
	case kinds == 0:
		n.fail("needs detect, patterns, model or http")
	case kinds > 1:
		n.advise("make a guard of each", "can have only one of: detect and patterns, model, http")
	case g.Model != nil && g.Action == MaskFindings:
		n.get("action").advise("use block or report", "cannot be mask, since a moderation model does not say where a finding is")
	}
	return g
}

func readDetectors(guard *node) *detect.Set {
	names := each(guard.get("detect"), func(n *node) string { return choice(n, "", detect.Builtins()...) })
	patterns := each(guard.get("patterns"), func(n *node) detect.Pattern {
		regex := n.get("regex").required("a regular expression")
		p := detect.Pattern{Name: readPortableName(n.get("name")), Regex: regex.text()}
		if _, err := detect.New(nil, []detect.Pattern{p}); err != nil && p.Name != "" && regex.given() {
			regex.fail("cannot be used: %v", err)
		}
		return p
	})
	if len(names)+len(patterns) == 0 {
		return nil
	}
	set, err := detect.New(names, patterns)
	if err != nil { // Its cause has been reported at its own place.
		return new(detect.Set)
	}
	return set
}
