package rawjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

var seeds = []string{
	`{}`, `[]`, ` {"a" : [1, -0.5e+3, true, null, "x"], "b": {"c": ""}} `, `"\u00e9\ud83d\ude00\ud83d\n\/"`,
	`{"mod\u0065l":1}`, `12345678901234567890123`, `"long enough to be scanned eight bytes at a time ! # \\ \" é"`,
	``, `{`, `{"a"}`, `{"a":1,}`, `[1,]`, `[1 2]`, `01`, `1.`, `-`, `1e`, `tru`, `nulll`, `"\x"`, `"\u12g4"`, `"abc`,
	"\"a raw\nnewline in a long string\"", "\"\x00\"", `{} {}`, `{1:2}`, `[}`, "\"\x1f ! padding\"", "1\x05",
}

// decode builds what encoding/json would, from the index.
func decode(v Value) any {
	switch v.Kind() {
	case Object:
		object := map[string]any{}
		for key, member := range v.Members() {
			object[key.String()] = decode(member)
		}
		return object
	case Array:
		array := []any{}
		for _, item := range v.Items() {
			array = append(array, decode(item))
		}
		return array
	case String:
		return v.String()
	case Number:
		return json.Number(v.Raw())
	case Bool:
		return v.Bool()
	}
	return nil
}

func FuzzParseAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Parse(data)
		if err != nil && strings.Contains(err.Error(), "deeper") {
			return
		}
		if (err == nil) != json.Valid(data) {
			t.Fatalf("Parse(%q) gave %v, and encoding/json disagrees", data, err)
		}
		if err != nil || !utf8.Valid(data) {
			return
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil {
			t.Fatal(err)
		}
		if got := decode(v.Clone()); !reflect.DeepEqual(got, want) {
			t.Fatalf("Parse(%q) reads %#v, want %#v", data, got, want)
		}
	})
}

func FuzzEscapeRoundTrips(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		var got string
		written := new(Writer).String(s).Bytes()
		if err := json.Unmarshal(written, &got); err != nil || !utf8.Valid(written) {
			t.Fatalf("%q was written as %q: %v", s, written, err)
		}
		if utf8.ValidString(s) && (got != s || Escape(s).String() != s || Escape(s).IsBlank() != (strings.TrimSpace(s) == "")) {
			t.Fatalf("%q came back as %q", s, got)
		}
	})
}

func TestParseNamesTheCauseAndThePlace(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":1 "b":2}`:           `expected a comma or }, found "\"" at byte 7`,
		`["a`:                     "expected a closing quote or an escape, but the text ends at byte 3",
		strings.Repeat("[", 1000): "nesting deeper than 256 at byte 256",
	} {
		if _, err := Parse([]byte(text)); err == nil || err.Error() != want {
			t.Errorf("Parse(%.20q) gave %v, want %s", text, err, want)
		}
	}
	if _, err := Parse([]byte(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth))); err != nil {
		t.Errorf("the deepest nesting allowed gave %v", err)
	}
}

func TestGetSeesThroughEscapedKeys(t *testing.T) {
	v := MustParse(`{"models":0,"mod\u0065l":{"ids":[7,8]}}`)
	if got := v.Get("model").Get("ids").Index(1).Int(); got != 8 {
		t.Errorf("got %d, want 8", got)
	}
	if v.Get("mode").Exists() || v.Get("models").Get("x").Index(0).Exists() {
		t.Error("found a member that is not there")
	}
}

func TestWriterKeepsTheBytesOfWhatItCopies(t *testing.T) {
	source := MustParse(`{"z":1.50,"drop":1,"big":12345678901234567890,"a":{"y": 1, "x": 2}}`)
	w := new(Writer).Object().Key("new").Array().Int(1).String("a\"b").Text(Text("x"), Text(`\n`)).EndArray()
	got := string(w.MembersOf(source, "drop").Optional("absent", Value{}).EndObject().Bytes())
	if want := `{"new":[1,"a\"b","x\n"],"z":1.50,"big":12345678901234567890,"a":{"y": 1, "x": 2}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMentionsFindsAKeyAtAnyDepthHoweverItIsSpelt(t *testing.T) {
	for text, want := range map[string]bool{
		`{"a":[{"b":{"ttl":1}}]}`:              true,
		`{"a":{"\u0074tl":1}}`:                 true,
		`{"a":{"mime_type":null}}`:             true,
		`{"a":{"ttls":12345,"é":["t",[1,2]]}}`: false,
		`{"a":{"b":"{\"ttl\":1}"},"ttl":1}`:    false,
		`{"ttl":1}`:                            false,
	} {
		if got := MustParse(text).Get("a").Mentions("ttl", "mime_type"); got != want {
			t.Errorf("the member a of %s: got %v", text, got)
		}
	}
}
