package schema

import (
	"bytes"
	"encoding/json"
	"strconv"

	"drover/internal/rawjson"
)

// maxDigits bounds a number's length and its exponent, since the library computes with exact fractions.
const maxDigits = 1000

// native makes the value that the library takes, with exact numbers.
func native(v rawjson.Value) (any, *fault) {
	switch v.Kind() {
	case rawjson.Object:
		return nativeObject(v)
	case rawjson.Array:
		items := []any{}
		for i, item := range v.Items() {
			value, bad := native(item)
			if bad != nil {
				return nil, bad.within(strconv.Itoa(i))
			}
			items = append(items, value)
		}
		return items, nil
	case rawjson.String:
		return v.String(), nil
	case rawjson.Number:
		if !modest(v.Raw()) {
			return nil, &fault{cause: "the number has too many digits"}
		}
		return json.Number(v.Raw()), nil
	case rawjson.Bool:
		return v.Bool(), nil
	default:
		return nil, nil
	}
}

func nativeObject(v rawjson.Value) (any, *fault) {
	members := map[string]any{}
	for key, member := range v.Members() {
		name := key.String()
		value, bad := native(member)
		if _, twice := members[name]; twice { // Readers differ on which one counts.
			bad = &fault{cause: "the property is given twice"}
		}
		if bad != nil {
			return nil, bad.within(name)
		}
		members[name] = value
	}
	return members, nil
}

func modest(number []byte) bool {
	if e := bytes.IndexAny(number, "eE"); e >= 0 {
		if exponent, err := strconv.Atoi(string(number[e+1:])); err != nil || exponent > maxDigits || exponent < -maxDigits {
			return false
		}
	}
	return len(number) <= maxDigits
}
