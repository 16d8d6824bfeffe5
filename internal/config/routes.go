package config

import "strings"

// alias sends the names that match a glob to a target.
type alias struct {
	glob   string
	target Target
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?") }

func (c *Config) readRoute(n *node) *Route {
	r := &Route{
		Name:          n.get("name").name(),
		Threshold:     n.get("threshold").number(DefaultThreshold),
		ToolWeight:    n.get("tool_weight").number(DefaultToolWeight),
		EscalateAfter: n.get("escalate_after_messages").count(10),
		Policy:        readPolicy(n.get("policy")),
	}
	claim(c.names, n.get("name"), Target{Name: r.Name, Route: r})
	c.readStrategy(r, n)
	return r
}

func (c *Config) readRoutes(list *node) {
	c.Routes = each(list, c.readRoute)
	for i, n := range list.items() {
		if c.Routes[i].Strategy == Adaptive {
			c.readCandidates(c.Routes[i], n)
		}
	}
}

// Route returns the route of that name or alias, or nil.
func (c *Config) Route(name string) *Route { return c.names[name].Route }

// readAliases finds every target before it enters any alias, so that one alias
// never leads to another.
func (c *Config) readAliases(list *node) {
	entries := list.items()
	targets := make([]Target, len(entries))
	for i, n := range entries {
		targets[i] = c.readTarget(n.get("to"))
	}
	globs := map[string]bool{}
	for i, n := range entries {
		if name := n.get("name"); isGlob(name.name()) {
			claim(globs, name, true)
			c.globs = append(c.globs, alias{name.scalar, targets[i]})
		} else {
			claim(c.names, name, targets[i])
		}
	}
}

// readModelName never returns nil, so that reading can go on after a fault.
func (c *Config) readModelName(n *node) *Model {
	target := c.readTarget(n)
	if target.Route != nil {
		n.fail("names the route %q, where a model is needed", target.Name)
	}
	if target.Model == nil {
		return &Model{}
	}
	return target.Model
}

// readTarget reads the name of a route or a model, which need not be listed.
func (c *Config) readTarget(n *node) Target {
	name := n.name()
	if target, ok := c.names[name]; ok {
		return target
	}
	m := c.mentioned[name]
	if m == nil {
		if m = c.discover(name); m == nil {
			problem, suggestion := c.explain(name)
			if suggestion == "" {
				suggestion = suggest(name, sortedKeys(c.names))
			}
			n.advise(suggestion, "names the model %q, which %s", name, problem)
			return Target{}
		}
		if _, listed := c.names[m.Name]; !listed {
			m.Known, c.Models = true, append(c.Models, m)
		}
		c.mentioned[name] = m
	}
	return Target{Name: m.Name, Model: m}
}
