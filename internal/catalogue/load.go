package catalogue

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"sync"

	"go.yaml.in/yaml/v3"
)

var (
	//go:embed models.json
	modelsJSON []byte
	//go:embed overlay.yaml
	overlayYAML []byte

	embedded = sync.OnceValue(func() *Catalogue { return load(nil) })
)

// overlay is the shape of overlay.yaml.
type overlay struct {
	Version int       `json:"version"`
	Date    string    `json:"date"`
	Vendors []*Vendor `json:"vendors"`
	Quirks  []rule    `json:"quirks"`
}

// Embedded returns the catalogue that the gateway was built with.
func Embedded() *Catalogue { return embedded() }

// load lays the overlay over models.json, and then the update, which may be nil.
func load(update *Update) *Catalogue {
	var base map[string]struct {
		Models map[string]model `json:"models"`
	}
	must(json.Unmarshal(modelsJSON, &base))
	o := readOverlay()
	c := &Catalogue{Date: o.Date, Vendors: o.Vendors, Update: update, quirks: o.Quirks}
	for _, v := range c.Vendors {
		models := base[v.Name].Models
		if update != nil {
			revise(models, update.models[v.Name])
		}
		v.catalogue, v.models = c, make(map[string]Entry, len(models))
		for id, m := range models {
			v.models[id] = Entry{Traits: m.traits(), Price: m.price()}
		}
	}
	return c
}

// readOverlay goes by way of JSON, so that both files share one set of types.
func readOverlay() *overlay {
	var tree any
	must(yaml.Unmarshal(overlayYAML, &tree))
	asJSON, err := json.Marshal(tree)
	must(err)
	decoder := json.NewDecoder(bytes.NewReader(asJSON))
	decoder.DisallowUnknownFields()
	o := new(overlay)
	must(decoder.Decode(o))
	return o
}

// must stops at a fault in the embedded data, which only a bad build can have.
func must(err error) {
	if err != nil {
		panic("the embedded catalogue is broken: " + err.Error())
	}
}
