package config

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
)

// Cost prices a call that started at the given time. One that used nothing is free at any price.
func (d *Deployment) Cost(u chat.Usage, at time.Time) billing.Cost {
	switch {
	case u.Counts() == chat.Counts{}:
		return billing.Known(0)
	case d.Price == nil:
		return billing.Cost{}
	}
	u.Region = cmp.Or(u.Region, d.Region)
	return billing.Known(d.Price.Cost(u, at))
}

// Sibling returns the model that d's provider knows by this name, as configured or else as the catalogue has it.
func (d *Deployment) Sibling(upstream string) *Deployment {
	c, at := d.config, placeAt(d.Provider, upstream)
	if at.upstream == d.UpstreamModel {
		return d
	}
	if listed := c.served[at]; listed != nil {
		return listed.Deployments[0]
	}
	entry, _ := c.vendors[d.Provider].Lookup(at.upstream)
	return c.newDeployment(&Model{Name: d.Provider.Name + "/" + at.upstream, Known: c.vendors[d.Provider].Knows(at.upstream)}, at, entry)
}

// AllowedTo reports whether a key's list, and its team's, has any name that leads to d.
func (d *Deployment) AllowedTo(key *Key) bool {
	if key.Allows(d.Model.Name) {
		return true
	}
	isHere := func(other *Deployment) bool {
		return other.Provider == d.Provider && other.UpstreamModel == d.UpstreamModel
	}
	lists := key.ModelLists()
	names := slices.Concat(Globs{d.UpstreamModel, d.Provider.Name + "/" + d.UpstreamModel}, lists[0], lists[1])
	names = slices.DeleteFunc(names, func(name string) bool {
		target, _ := d.config.Resolve(name)
		return target.Model == nil || !slices.ContainsFunc(target.Model.Deployments, isHere)
	})
	return key.Allows(append(names, d.Model.Name)...)
}

// Unpriced lists the deployments without a price, of the models that the configuration lists or mentions.
func (c *Config) Unpriced() (ids []string) {
	for _, m := range slices.Concat(c.Models, slices.Collect(maps.Values(c.mentioned))) {
		for _, d := range m.Deployments {
			if d.Price == nil {
				ids = append(ids, d.ID)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
