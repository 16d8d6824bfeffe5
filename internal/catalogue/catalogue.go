// Package catalogue knows models' prices, windows and quirks, from embedded data
// and the update that an operator may have stored.
package catalogue

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
)

// Catalogue is never changed once it is made.
type Catalogue struct {
	// Date is the day on which the embedded data was last revised.
	Date    string
	Vendors []*Vendor
	// Update is nil for the embedded data alone.
	Update *Update

	quirks []rule
}

// Entry is what is known of a model.
type Entry struct {
	// Maker names the vendor whose family it belongs to, if any.
	Maker  string
	Traits chat.Traits
	// Price is nil when it is unknown. It is shared, and must not be changed.
	Price *billing.Price
}

// Vendor is a company that serves models.
type Vendor struct {
	Name  string `json:"name"`
	Picks Picks  `json:"picks"`

	Hosts []string `json:"hosts"`
	// Regions says which hosts confine calls to a region, and to which.
	Regions  map[string]string `json:"regions"`
	Family   *regexp.Regexp    `json:"family"`
	OwnNames bool              `json:"own_names"`
	Retired  []struct {
		Match     *regexp.Regexp `json:"match"`
		Successor string         `json:"successor"`
	} `json:"retired"`

	// QuirksOf names the makers whose models have their own quirks here too.
	QuirksOf []string `json:"quirks_of"`
	Cloud    *Cloud   `json:"cloud"`

	// region is where a cloud is called.
	region    string
	models    map[string]Entry
	catalogue *Catalogue
}

// Picks names a vendor's current models that take tools.
type Picks struct {
	Cheap  string `json:"cheap"`
	Middle string `json:"middle"`
	Strong string `json:"strong"`
}

// snapshotDate ends the id of a dated snapshot.
var snapshotDate = regexp.MustCompile(`-(20\d{6}|20\d\d-\d\d-\d\d)$`)

// VendorOf returns the vendor behind a provider, going by its host, else the
// vendor's name. An unknown one has no name and no models of its own.
func (c *Catalogue) VendorOf(name, host string) *Vendor {
	for _, is := range []func(*Vendor) bool{
		func(v *Vendor) bool { return slices.Contains(v.Hosts, host) || v.Regions[host] != "" },
		func(v *Vendor) bool { return v.Name == name },
	} {
		if i := slices.IndexFunc(c.Vendors, is); i >= 0 {
			return c.Vendors[i]
		}
	}
	return &Vendor{catalogue: c}
}

// PricesDate returns the day of the prices that win, and how many days before now that was.
func (c *Catalogue) PricesDate(now time.Time) (date string, age int) {
	date = c.Date
	if c.Update != nil {
		date = c.Update.Date
	}
	day, err := time.Parse(time.DateOnly, date)
	if err != nil {
		return date, 0
	}
	return date, max(int(now.Sub(day).Hours()/24), 0)
}

// Maker returns the vendor whose family a model's id belongs to, or nil.
func (c *Catalogue) Maker(id string) *Vendor {
	for _, v := range c.Vendors {
		if v.Family != nil && v.Family.MatchString(id) {
			return v
		}
	}
	return nil
}

// Models lists the ids of the vendor's entries, in order.
func (v *Vendor) Models() []string { return slices.Sorted(maps.Keys(v.models)) }

// Lists reports whether the vendor has an entry under exactly this id.
func (v *Vendor) Lists(id string) bool {
	_, ok := v.models[id]
	return ok
}

// Knows reports whether a name is one of the few spellings of an entry.
func (v *Vendor) Knows(name string) bool {
	id := v.Cloud.parse(name)
	maker := v.catalogue.Maker(id.makers)
	return id.whole == name && (v.Lists(name) || v.Lists(id.unprefixed) || v.Cloud != nil && maker != nil && maker.Lists(id.makers))
}

// Serves reports whether a bare name can be sent to the vendor.
func (v *Vendor) Serves(id string) bool {
	if v.Cloud != nil && v.Cloud.Names.MatchString(id) {
		return true
	}
	return !v.OwnNames && (v.Lists(id) || v.catalogue.Maker(id) == v)
}

// Successor returns the model that replaces a retired one, or "" for any other.
func (v *Vendor) Successor(id string) string {
	for _, r := range v.Retired {
		if r.Match.MatchString(id) {
			return r.Successor
		}
	}
	return ""
}

// Lookup describes a model as this vendor serves it, and reports whether it has
// an entry. A dated snapshot falls back on its model's entry, and a resold model
// on its maker's. Without an entry, it still has the quirks that its id implies.
func (v *Vendor) Lookup(name string) (entry Entry, found bool) {
	id := v.Cloud.parse(name)
	maker := v.catalogue.Maker(id.makers)
	if v.Cloud != nil {
		entry, found = v.cloudEntry(id, maker)
	} else if entry, found = v.entry(name); !found && maker != nil {
		entry, found = maker.entry(name)
	}
	if maker != nil {
		entry.Maker = maker.Name
	}
	for _, rule := range v.catalogue.quirks {
		if rule.covers(v, id.makers) || v.hosts(maker) && rule.covers(maker, id.makers) {
			rule.apply(&entry.Traits)
		}
	}
	return entry, found
}

func (v *Vendor) entry(id string) (Entry, bool) {
	entry, ok := v.models[id]
	if !ok {
		entry, ok = v.models[snapshotDate.ReplaceAllString(id, "")]
	}
	return entry, ok
}

// rule sets quirks. Without Vendors or Match, it covers every vendor or model.
type rule struct {
	Vendors []string                   `json:"vendors"`
	Match   *regexp.Regexp             `json:"match"`
	Set     map[string]json.RawMessage `json:"set"`
}

func (r rule) covers(v *Vendor, id string) bool {
	return (r.Vendors == nil || slices.Contains(r.Vendors, v.Name)) && (r.Match == nil || r.Match.MatchString(id))
}

func (r rule) apply(t *chat.Traits) {
	// Decoding would write into the list that the entry shares.
	t.Efforts = slices.Clone(t.Efforts)
	quirks := Quirks(t)
	for name, value := range r.Set {
		must(json.Unmarshal(value, quirks[name]))
	}
}
