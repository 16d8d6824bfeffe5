package config

import (
	"path/filepath"

	"drover/internal/router/weights"
)

// DefaultToolWeight is what a tool adds to the tiers score.
const DefaultToolWeight = 50

// readStrategy loads a learned route's weights, so that a bad file is a fault of the configuration.
func (r *Route) readStrategy(n *node) {
	quality, file := n.get("quality"), n.get("weights")
	if r.Quality = quality.number(0.95); r.Quality == 0 || r.Quality > 1 {
		quality.mustBe("above 0 and at most 1, such as 0.95")
	}
	path := file.filePath()
	if choice(n.get("strategy"), "tiers", "tiers", "learned") == "tiers" {
		if path != "" {
			file.advise("add strategy: learned", "has no effect on a tiers route")
		}
		return
	}
	if path != "" && !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(n.doc.file), path)
	}
	var err error
	if r.Weights, err = weights.Load(path); err != nil {
		file.fail("cannot be loaded: %v", err)
	}
}
