package litellm

import (
	"fmt"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"drover/internal/config"
)

// include joins the files that the root names to it, as LiteLLM does: a list is added to the
// end of the root's, and anything else replaces the root's. Paths start from the first file's folder.
func (c *converter) include(root *value) error {
	read := map[string]bool{filepath.Clean(c.name): true}
	for pending := root.get("include").items(); len(pending) > 0; pending = pending[1:] {
		entry := pending[0]
		path := filepath.Clean(entry.text())
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(c.name), path)
		}
		if read[path] {
			entry.drop("", "that file has been read already")
			continue
		}
		read[path] = true
		data, err := os.ReadFile(path)
		if err != nil {
			return config.Faults{{File: entry.file, Line: entry.line, Path: entry.path, Message: fmt.Sprintf("cannot be read: %v", err)}}
		}
		top, err := config.ParseFile(path, data)
		if err != nil {
			return err
		}
		other := c.value(path, "", top.Line, top)
		pending = append(pending, other.get("include").items()...)
		root.join(other)
	}
	return nil
}

// join moves another mapping's members to v.
func (v *value) join(other *value) {
	isList := func(v *value) bool { return v != nil && v.given() && v.node.Kind == yaml.SequenceNode }
	for _, key := range other.keys() {
		switch earlier, later := v.members[key], other.members[key]; {
		case key == "include":
		case isList(earlier) && isList(later):
			earlier.continued = append(earlier.continued, later)
		default:
			if earlier != nil && earlier.given() {
				earlier.drop("", "%s replaces it, as in LiteLLM", later.file)
			}
			v.members[key] = later
		}
	}
	clear(other.members)
}
