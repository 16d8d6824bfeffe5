package config

import (
	"fmt"
	"os"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"drover/internal/billing"
	"drover/internal/catalogue"
	"drover/internal/prompts"
)

// Load reads the file at path, or the environment if path is empty. The flag
// "listen" overrides either; flags may be nil. A bad configuration's error is Faults.
func Load(path string, flags *pflag.FlagSet) (*Config, error) {
	if path == "" {
		c, err := fromEnvironment(flags)
		if err == nil {
			c.Rebuild = func() (*Config, error) { return Load("", flags) }
		}
		return c, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the configuration: %w", err)
	}
	return fromFile(path, data, flags)
}

// Parse reads a configuration from memory. Faults carry name as their file.
func Parse(name string, data []byte) (*Config, error) { return fromFile(name, data, nil) }

func fromFile(name string, data []byte, flags *pflag.FlagSet) (*Config, error) {
	top, err := ParseFile(name, data)
	if err != nil {
		return nil, err
	}
	c, err := build(&document{file: name, expand: true}, top, flags)
	if err == nil {
		c.Rebuild = func() (*Config, error) { return fromFile(name, data, flags) }
	}
	return c, err
}

// build reads the sections, each after those that it refers to.
func build(doc *document, top *yaml.Node, flags *pflag.FlagSet) (*Config, error) {
	doc.files = Files{}
	root := doc.root(top)
	c := &Config{
		Files:     doc.files,
		providers: map[string]*Provider{},
		vendors:   map[*Provider]*catalogue.Vendor{},
		budgets:   map[*Provider]*billing.Budget{},
		tools:     map[string]*Tool{},
		prompts:   map[string]*prompts.Template{},
		teams:     map[string]*Team{},
		names:     map[string]Target{},
		served:    map[place]*Model{},
		mentioned: map[string]*Model{},
	}
	c.readSettings(newSettings(root, flags))
	c.CORSOrigins = each(root.get("cors").get("origins"), readOrigin)
	c.unknownPrice = readPrice(root.get("unknown_price"), nil)
	c.Providers = each(root.get("providers"), c.readProvider)
	c.Budget = readBudget(root.get("budget"))
	c.readProviderBudgets(root.get("providers"))
	c.readModels(root.get("models"))
	c.readRoutes(root.get("routes"))
	c.readAliases(root.get("aliases"))
	c.readTools(root)
	c.readTeams(root.get("teams"))
	c.Prompts = each(root.get("prompts"), c.readPrompt)
	c.policy = readPolicy(root.get("policy"))
	c.readKeys(root.get("keys"))
	c.readAdmins(root.get("admins"))
	c.SSO, c.JWT = readSSO(root.get("sso")), each(root.get("jwt"), readJWT)
	c.checkSummaryModels(root)
	c.readGuards(root)
	c.Alerts = readAlerts(root.get("alerts"))
	if err := doc.finish(); err != nil {
		return nil, err
	}
	return c, nil
}
