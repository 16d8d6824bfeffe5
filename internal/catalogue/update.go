package catalogue

import (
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
		// A changed price may have the surge in it already.
		if m.Cost == nil || m.Cost.rates(billing.Rates{}) != next.Cost.rates(billing.Rates{}) {
			m.Surge = nil
		}
		m.Cost, m.Experimental = next.Cost, next.Experimental
		if next.Limit.Context > 0 {
			m.Limit = next.Limit
		}
		models[id] = m
	}
}
