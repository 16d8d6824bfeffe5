package config

import "drover/internal/prompts"

// Prompt returns the template of that name, or nil.
func (c *Config) Prompt(name string) *prompts.Template { return c.prompts[name] }

func (c *Config) readPrompt(n *node) *prompts.Template {
	text := n.get("template").required("the prompt's text")
	t, err := prompts.New(n.get("name").name(), text.text(), n.get("defaults").object())
	if err != nil {
		text.fail("is not a valid template: %v", err)
	}
	claim(c.prompts, n.get("name"), t)
	return t
}
