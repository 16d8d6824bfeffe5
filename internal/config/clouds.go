package config

import (
	"cmp"
	"regexp"
	"strings"

	"drover/internal/providers"
	"drover/internal/providers/kinds"
)

var (
	regionName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	// projectName also takes a project's number, and the old form example.com:name.
	projectName = regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]*$`)
)

// readLocation sets Region and Project.
func readLocation(p *Provider, n *node) {
	if region := n.get("region"); belongs(region, p, func(k *providers.Kind) bool { return k.RegionURL != nil }) {
		if p.Kind.DefaultRegion == "" {
			region.required("the region's name, such as us-east-1")
		}
		p.Region = cmp.Or(strings.ToLower(region.text()), p.Kind.DefaultRegion)
		if !regionName.MatchString(p.Region) {
			region.advise("write it as in us-east-1 or europe-west4", "is not a region's name")
		}
	}
	if project := n.get("project"); belongs(project, p, func(k *providers.Kind) bool { return k.TakesProject }) {
		if p.APIKeys[0] == "" {
			project.required("the project's id")
		}
		if p.Project = project.text(); project.given() && !projectName.MatchString(p.Project) {
			project.advise("give its id, as in my-project-123, and not its name", "is not a project's id")
		}
	}
}

// belongs reports whether the provider's type takes a setting, and refuses one that it does not take.
func belongs(setting *node, p *Provider, takes func(*providers.Kind) bool) bool {
	if setting.given() && !takes(p.Kind) && p.Kind != unknownKind {
		setting.advise("it is for the type "+strings.Join(kinds.Names(takes), " or "), "does not go with the type %s", p.Kind.Name)
	}
	return takes(p.Kind)
}
