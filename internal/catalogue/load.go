package catalogue

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"maps"
	"sync"

	"go.yaml.in/yaml/v3"
)

var (
	//go:embed models.json
	modelsJSON []byte
	//go:embed overlay.yaml
	overlayYAML []byte

	data = sync.OnceValue(load)
)

// overlay is the shape of overlay.yaml.
type overlay struct {
	Version int                         `json:"version"`
	Date    string                      `json:"date"`
	Vendors []*Vendor                   `json:"vendors"`
	Models  map[string]map[string]model `json:"models"`
	Quirks  []rule                      `json:"quirks"`
}

func load() *overlay {
	var base map[string]struct {
		Models map[string]model `json:"models"`
	}
	must(json.Unmarshal(modelsJSON, &base))
	o := readOverlay()
	for _, v := range o.Vendors {
		models := base[v.Name].Models
		maps.Copy(models, o.Models[v.Name])
		v.models = make(map[string]Entry, len(models))
		for id, m := range models {
			v.models[id] = Entry{Traits: m.traits(), Price: m.price()}
		}
	}
	o.Models = nil
	return o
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
