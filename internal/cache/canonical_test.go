package cache

import (
	"encoding/json"
	"testing"

	"drover/internal/rawjson"
)

func TestCanonicalJoinsSpellingsAndKeepsValuesApart(t *testing.T) {
	// Each row spells one value, and no two rows the same one.
	values := [][]string{
		{`{"a":1,"b":{"c":[],"d":null}}`, ` { "b": {"d": null, "c": [ ]}, "\u0061": 1 } `},
		{`{"a":1,"a":2}`}, {`{"a":2,"a":1}`}, {`{}`}, {`[1,2]`}, {`[2,1]`}, {`null`}, {`true`},
		{`1`, `1.0`, `10e-1`, `0.01E+2`}, {`-1`}, {`"1"`}, {`0`, `-0`, `0.00e5`},
		{`1500`, `1.5e3`, `1500.00`}, {`0.015`, `15e-3`},
		{`9007199254740992`}, {`9007199254740993`},
		{`0.1`}, {`0.10000000000000000000000000000000000001`},
		{`1e99999999999999999998`}, {`1e99999999999999999999`},
		{`"é/😀"`, `"\u00E9\/\ud83d\ude00"`}, {`"\n\t\""`, `"\u000a\u0009\u0022"`},
		{`"\ud800"`}, {`"\ud801"`}, {`"\\ud800"`}, {`["a\",\"b"]`}, {`["a","b"]`},
	}
	seen := map[string]string{}
	for _, spellings := range values {
		want := Canonical(nil, rawjson.MustParse(spellings[0]))
		if other, taken := seen[string(want)]; taken || !json.Valid(want) {
			t.Errorf("%s becomes %s, which is not JSON or is also the form of %s", spellings[0], want, other)
		}
		seen[string(want)] = spellings[0]
		for _, spelling := range spellings[1:] {
			if got := Canonical(nil, rawjson.MustParse(spelling)); string(got) != string(want) {
				t.Errorf("%s becomes %s, want %s", spelling, got, want)
			}
		}
	}
}
