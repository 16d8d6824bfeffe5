package catalogue

import (
	"cmp"
	"regexp"
	"slices"

	"drover/internal/billing"
)

// Cloud says how a vendor names and prices the models that it sells in many regions.
type Cloud struct {
	// Names matches the bare names that go to it.
	Names *regexp.Regexp `json:"names"`
	// Resource matches what may come before a model's id in a longer name, as in an ARN.
	Resource *regexp.Regexp `json:"resource"`
	// Opaque matches the names that do not say which model they stand for.
	Opaque *regexp.Regexp `json:"opaque"`
	// Profile matches an id's prefix, and captures where it lets a call run.
	Profile *regexp.Regexp `json:"profile"`
	// Spellings are applied in turn, and make the maker's id of the cloud's.
	Spellings []struct {
		Match *regexp.Regexp `json:"match"`
		As    string         `json:"as"`
	} `json:"spellings"`
	// Surcharges are paid anywhere but at global, by the first that matches the maker's id and the location.
	Surcharges []struct {
		Match *regexp.Regexp `json:"match"`
		In    *regexp.Regexp `json:"in"`
		Times billing.Money  `json:"times"`
	} `json:"surcharges"`
}

const global = "global"

// In returns the vendor as it sells in one region.
func (v *Vendor) In(region string) *Vendor {
	if v.Cloud == nil {
		return v
	}
	there := *v
	there.region = region
	return &there
}

// Running returns the vendor as it sells wherever an id's profile lets a call run, for looking up a model that is like it.
func (v *Vendor) Running(id string) *Vendor {
	return v.In(cmp.Or(v.Cloud.parse(id).profile, v.region))
}

// Hides reports whether a name, such as an application profile's ARN, does not say which model it stands for.
func (v *Vendor) Hides(name string) bool {
	return v.Cloud != nil && v.Cloud.Opaque != nil && v.Cloud.Opaque.MatchString(name)
}

// cloudID is a model's name in three ever plainer forms, and its profile's location if it has one.
type cloudID struct{ whole, unprefixed, makers, profile string }

// parse leaves a name as it is if c is nil.
func (c *Cloud) parse(name string) cloudID {
	if c == nil {
		return cloudID{name, name, name, ""}
	}
	if c.Resource != nil {
		name = c.Resource.ReplaceAllString(name, "")
	}
	id := cloudID{whole: name, unprefixed: name}
	if c.Profile != nil {
		if prefix := c.Profile.FindStringSubmatch(name); prefix != nil {
			id.unprefixed, id.profile = name[len(prefix[0]):], prefix[1]
		}
	}
	id.makers = id.unprefixed
	for _, spelling := range c.Spellings {
		id.makers = spelling.Match.ReplaceAllString(id.makers, spelling.As)
	}
	return id
}

// cloudEntry prefers the maker's entry, whose traits have been tested and whose prices are the first to be updated.
func (v *Vendor) cloudEntry(id cloudID, maker *Vendor) (entry Entry, found bool) {
	if maker != nil {
		entry, found = maker.entry(id.makers)
	}
	if own, listed := v.models[id.whole]; !found && listed && id.profile != "" {
		return own, true // The price of this very profile.
	}
	if !found {
		entry, found = v.entry(id.unprefixed)
	}
	if entry.Price != nil {
		entry.Price = entry.Price.Times(v.Cloud.surcharge(id.makers, cmp.Or(id.profile, v.region, global)))
		entry.Price.Regions = nil // The maker's own regions are not the cloud's.
	}
	return entry, found
}

func (c *Cloud) surcharge(id, location string) billing.Money {
	for _, s := range c.Surcharges {
		if location != global && s.Match.MatchString(id) && (s.In == nil || s.In.MatchString(location)) {
			return s.Times
		}
	}
	return billing.Dollar
}

// hosts reports whether the vendor serves a maker's models on the maker's own terms.
func (v *Vendor) hosts(maker *Vendor) bool {
	return maker != nil && slices.Contains(v.QuirksOf, maker.Name)
}
