package catalogue

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSource bounds a file of prices, which has a few megabytes.
const maxSource = 64 << 20

var modelID = regexp.MustCompile(`^[[:graph:]]{1,200}$`)

// ReadModelsDev reads models.dev's api.json. It keeps the priced models of the
// catalogue's vendors, and says which of those it could not understand.
func ReadModelsDev(source io.Reader) (u *Update, skipped []error, err error) {
	data, err := readSource(source)
	if err != nil {
		return nil, nil, err
	}
	vendors := gjson.ParseBytes(data)
	u = &Update{Version: updateVersion, Entries: map[string]map[string]json.RawMessage{}}
	for _, v := range Embedded().Vendors {
		entries := vendors.Get(v.Name + ".models").Map()
		u.Entries[v.Name] = map[string]json.RawMessage{}
		for id, entry := range entries {
			if entry.Get("cost").Type != gjson.Null {
				u.Entries[v.Name][id] = json.RawMessage(entry.Raw)
			}
		}
	}
	if skipped = u.decode(); u.Count() == 0 && skipped != nil {
		return nil, skipped, errors.New("every priced entry in it had to be skipped")
	} else if u.Count() == 0 {
		return nil, skipped, errors.New(`it prices no model of a known provider; models.dev's api.json looks like {"openai": {"models": {"ID": {"cost": {"input": 1, "output": 2}}}}}`)
	}
	return u, skipped, nil
}

// readSource reads a file of JSON, in any encoding that a shell may have saved it in.
func readSource(source io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxSource+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSource {
		return nil, fmt.Errorf("it is larger than %d MiB", maxSource>>20)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("it is not JSON: %w, at byte %d", syntax, syntax.Offset)
	}
	return data, nil
}

// readModel refuses a shape that it does not know, since a rate that it missed would be billed as zero.
func readModel(id string, entry json.RawMessage) (model, error) {
	// What an entry does not deny is left to the provider to refuse.
	m := model{Reasoning: true, ToolCall: true}
	m.Modalities.Input = []string{"text", "image", "pdf"}
	if !modelID.MatchString(id) {
		return m, errors.New("its id is not a model's name")
	}
	cost := gjson.GetBytes(entry, "cost")
	costs := map[string][]gjson.Result{
		"cost":                    {cost},
		"cost.tiers":              cost.Get("tiers").Array(),
		"experimental.modes.cost": gjson.GetBytes(entry, "experimental.modes.@values.#.cost").Array(),
	}
	for _, place := range slices.Sorted(maps.Keys(costs)) {
		for _, c := range costs[place] {
			if err := checkRates(c); err != nil {
				return m, fmt.Errorf("%s.%w", place, err)
			}
		}
	}
	if err := json.Unmarshal(entry, &m); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be a %s", wrong.Field, wrong.Value)
		}
		return m, err
	}
	for _, added := range gjson.GetBytes(entry, "[per.@values,regions.@values].@flatten").Array() {
		if added.Num < 0 {
			return m, errors.New("per and regions must hold numbers, 0 or more")
		}
	}
	return m, checkSizes(m)
}

func checkRates(cost gjson.Result) error {
	for _, name := range []string{"input", "output", "cache_read", "cache_write", "input_audio", "output_audio", "input_image", "output_image"} {
		rate := cost.Get(name)
		leftOut := rate.Type == gjson.Null && name != "input" && name != "output"
		if !leftOut && (rate.Type != gjson.Number || rate.Num < 0) {
			return fmt.Errorf("%s must be a number, 0 or more", name)
		}
	}
	return nil
}

// checkSizes also puts the tiers in the order that a price needs.
func checkSizes(m model) error {
	tiers := m.Cost.Tiers
	slices.SortFunc(tiers, func(a, b cost) int { return cmp.Compare(a.Tier.Size, b.Tier.Size) })
	if len(tiers) > 0 && tiers[0].Tier.Size <= 0 {
		return errors.New("cost.tiers needs a tier.size in each entry")
	}
	if min(m.Limit.Context, m.Limit.Input, m.Limit.Output) < 0 {
		return errors.New("limit holds a negative size")
	}
	return nil
}
