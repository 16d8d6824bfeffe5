package catalogue

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"drover/internal/billing"
)

// UpdateFile is the name of the stored update in data_dir.
const UpdateFile = "prices.json"

const updateVersion = 1

// Update holds newer prices than the embedded ones.
type Update struct {
	Version int `json:"version"`
	// Date is the day on which it was read from Source.
	Date   string `json:"date"`
	Source string `json:"source"`
	// Entries are as models.dev wrote them, by vendor and id.
	Entries map[string]map[string]json.RawMessage `json:"models"`

	models map[string]map[string]model
}

// Open returns the embedded catalogue, with the update in dataDir if there is one.
func Open(dataDir string) (*Catalogue, error) {
	data, err := os.ReadFile(filepath.Join(dataDir, UpdateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Embedded(), nil
	} else if err != nil {
		return nil, err
	}
	u := new(Update)
	err = json.Unmarshal(data, u)
	if u.Version > updateVersion {
		return nil, fmt.Errorf("a newer gateway wrote it: it is version %d, and this one knows %d", u.Version, updateVersion)
	}
	if err != nil || u.Version != updateVersion || u.decode() != nil {
		return nil, errors.New(`it is damaged, or "gateway prices update" did not write it`)
	}
	return u.Catalogue(), nil
}

// Catalogue returns the embedded catalogue with the update laid over it.
func (u *Update) Catalogue() *Catalogue { return load(u) }

// Count is the number of models that the update prices.
func (u *Update) Count() (count int) {
	for _, entries := range u.Entries {
		count += len(entries)
	}
	return count
}

// Store replaces the update in dataDir in one step, so a reload never reads half of it.
func (u *Update) Store(dataDir string) error {
	data, err := json.Marshal(u)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dataDir, UpdateFile+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	// The gateway may run as another user than this command.
	if err := errors.Join(err, file.Chmod(0o644), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(dataDir, UpdateFile))
}

// decode reads the entries, and drops those that it cannot.
func (u *Update) decode() (dropped []error) {
	u.models = map[string]map[string]model{}
	for _, vendor := range slices.Sorted(maps.Keys(u.Entries)) {
		entries := u.Entries[vendor]
		u.models[vendor] = map[string]model{}
		for _, id := range slices.Sorted(maps.Keys(entries)) {
			if m, err := readModel(id, entries[id]); err != nil {
				delete(entries, id)
				dropped = append(dropped, fmt.Errorf("%q: %w", vendor+"/"+id, err))
			} else {
				u.models[vendor][id] = m
			}
		}
	}
	return dropped
}

// revise adds new models whole. Known ones take only prices and sizes, since their quirks have been tested.
func revise(models, newer map[string]model) {
	for id, next := range newer {
		m, known := models[id]
		if !known {
			models[id] = next
			continue
		}
		m.reprice(next)
		if next.Limit.Context > 0 {
			m.Limit = next.Limit
		}
		models[id] = m
	}
}

// reprice takes a newer entry's prices, and keeps those of which models.dev does not speak.
func (m *model) reprice(next model) {
	old, newer := cmp.Or(m.Cost, new(cost)), *next.Cost
	if old.ImageOutput != nil && newer.ImageOutput == nil && newer.Output == *old.ImageOutput {
		newer.Output = old.Output // models.dev gives an image model's rate for images as its output's.
	}
	newer.AudioInput, newer.AudioOutput = cmp.Or(newer.AudioInput, old.AudioInput), cmp.Or(newer.AudioOutput, old.AudioOutput)
	newer.ImageInput, newer.ImageOutput = cmp.Or(newer.ImageInput, old.ImageInput), cmp.Or(newer.ImageOutput, old.ImageOutput)
	if newer.Input != old.Input || newer.Output != old.Output {
		m.Surge = nil // A changed price may have the surge in it already.
	}
	modes := map[string]mode{}
	for _, kept := range m.Experimental.Modes {
		if kept.Cost != nil {
			kept.Cost = kept.Cost.following(old, &newer)
			modes[kept.name()] = kept
		}
	}
	for _, given := range next.Experimental.Modes {
		if given.Cost != nil {
			modes[given.name()] = given
		}
	}
	m.Cost, m.Experimental.Modes = &newer, modes
}

// following returns a mode's cost in the same proportion to a changed standard one.
func (c *cost) following(old, newer *cost) *cost {
	if newer.Input == old.Input && newer.Output == old.Output {
		return c
	}
	return &cost{Input: billing.Scale(c.Input, newer.Input, old.Input), Output: billing.Scale(c.Output, newer.Output, old.Output)}
}
