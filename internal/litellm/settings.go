package litellm

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"drover/internal/catalogue"
)

func (c *converter) readSettings(root *value) {
	router, library := root.get("router_settings"), c.library
	either := func(key string) *value { return router.get(key).or(library.get(key)) }
	c.readAliases(router.get("model_group_alias").or(library.get("model_alias_map")))
	c.readFallbacks(either("fallbacks"), either("default_fallbacks"), func(m *model) *[]string { return &m.Fallbacks })
	c.readFallbacks(either("context_window_fallbacks"), c.value(c.name, "", 0, nil), func(m *model) *[]string { return &m.ContextFallbacks })
	c.out.Budget = readBudget(library.get("max_budget"), library.get("budget_duration"))
	c.readProviderBudgets(router.get("provider_budget_config"))
	if retries, ok := either("num_retries").float(); ok {
		// Here a fallback uses up an attempt, and each model's must get its turn.
		c.out.Retry.MaxAttempts = int(retries) + 1
		for _, m := range c.out.Models {
			c.out.Retry.MaxAttempts = max(c.out.Retry.MaxAttempts, max(len(m.Deployments), 1)+len(m.Fallbacks))
		}
	}
	c.out.Timeouts.Idle = router.get("timeout").or(library.get("request_timeout")).seconds()
	c.out.Redis.URL = readRedis(router)
	c.readMasterKey(root.get("general_settings").get("master_key"))
}

// readMasterKey makes two keys of LiteLLM's one, which both manages the proxy and calls models.
func (c *converter) readMasterKey(master *value) {
	const usual = "LITELLM_MASTER_KEY"
	if c.out.AdminKey = master.carry("sample"); c.out.AdminKey == "" && c.defaults[usual] != "" {
		c.out.AdminKey = c.variable(usual, "sample", false)
	}
	if c.out.AdminKey == "" {
		master.note("if "+usual+" holds it, write master_key: os.environ/"+usual+", and import again", "is not set, so the result has no client key")
		return
	}
	c.out.Keys = []key{{"master", c.out.AdminKey}}
}

func (c *converter) readAliases(aliases *value) {
	named := map[string]*model{}
	for _, name := range aliases.keys() {
		target := aliases.get(name)
		if target.isMapping() {
			target = target.get("model")
		}
		switch m := c.groups[literal(target.text())]; {
		case m == nil:
			target.drop("", "the model %q was not carried", target.text())
		case c.groups[literal(name)] != nil:
			target.drop("rename that model", "a model has the name %q", name)
		default:
			named[literal(name)], c.out.Aliases = m, append(c.out.Aliases, alias{literal(name), m.Name})
		}
	}
	// Fallbacks may go by these names, though one alias may not lead to another.
	maps.Copy(c.groups, named)
}

// readFallbacks reads a list of {MODEL: [FALLBACK]}, in which "*" stands for every other model.
func (c *converter) readFallbacks(list, defaults *value, of func(*model) *[]string) {
	for _, entry := range list.items() {
		for _, name := range entry.keys() {
			switch m, targets := c.groups[literal(name)], entry.get(name); {
			case name == "*":
				defaults = targets.or(defaults)
			case m == nil:
				targets.drop("", "%q is not among the carried models", name)
			default:
				m.addTo(of(m), c.readTargets(targets))
			}
		}
	}
	names := c.readTargets(defaults)
	for _, m := range c.out.Models {
		if *of(m) == nil {
			m.addTo(of(m), names)
		}
	}
}

func (c *converter) readTargets(list *value) (names []string) {
	for _, target := range list.items() {
		name := literal(target.text())
		prefix, upstream, _ := strings.Cut(name, "/")
		maker := catalogue.Embedded().Maker(upstream)
		switch {
		case c.groups[name] != nil:
			names = append(names, c.groups[name].Name)
		case upstream != "" && !strings.Contains(upstream, "*") && c.hasProvider(prefix) && (maker == nil || maker.Successor(upstream) == ""):
			names = append(names, name)
		case name != "":
			target.drop("", "%q is not among the carried models", name)
		}
	}
	return names
}

func (m *model) addTo(fallbacks *[]string, names []string) {
	for _, name := range names {
		if name != m.Name && !slices.Contains(*fallbacks, name) {
			*fallbacks = append(*fallbacks, name)
		}
	}
}

func readRedis(router *value) string {
	if address := router.get("redis_url").carry("redis://sample.invalid"); address != "" {
		return address
	}
	host := router.get("redis_host").carry("sample")
	if host == "" {
		return ""
	}
	var login string
	if password := router.get("redis_password"); password.variableName() != "" {
		login = ":" + password.carry("sample") + "@"
		password.note("percent-encode any @, /, ? or # in it", "becomes part of redis.url")
	} else if password.text() != "" {
		login = url.UserPassword("", password.text()).String() + "@"
	}
	return "redis://" + login + host + ":" + string(cmp.Or(router.get("redis_port").count(), "6379"))
}
