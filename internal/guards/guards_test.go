package guards

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/guards/detect"
	"drover/internal/rawjson"
)

type quietHost struct{}

func (quietHost) Flagged(context.Context, *config.Guard, []string) ([]string, error) {
	return nil, nil
}
func (quietHost) Checked(Outcome) {}

const awkwardValue = "«say \"hi\"\n🧦»"

func screenOf(t *testing.T, owner string) *Screen {
	t.Helper()
	set, err := detect.New(nil, []detect.Pattern{
		{Name: "email", Regex: `\w+@\w+\.io`}, {Name: "e", Regex: `(?s)«.*?»`}, {Name: "card", Regex: `\d{16}`},
	})
	if err != nil {
		t.Fatal(err)
	}
	return NewScreen([]*config.Guard{{Name: "g", Action: config.MaskFindings, Detectors: set}}, []byte("secret"), owner, new(Services), quietHost{})
}

func maskText(t *testing.T, s *Screen, plain string) string {
	t.Helper()
	b := NewBatch(nil)
	result := b.String(plain)
	if err := s.Check(t.Context(), b); err != nil {
		t.Fatal(err)
	}
	masked, _ := result()
	return masked
}

func inObject(text string) string { return `{"k":"` + string(rawjson.Escape(text)) + `","n":[1]}` }

// streamed restores pieces of two choices in turn, and returns what the events and the frames of the first say.
func streamed(t *testing.T, s *Screen, kind chat.EventKind, pieces []string) (events, frames string) {
	t.Helper()
	restorer := s.NewRestorer()
	var out []chat.Chunk
	for _, piece := range pieces {
		for choice := range 2 {
			raw := rawjson.MustParse(fmt.Sprintf(`{"type":"E","index":%d,"delta":"%s"}`, choice, string(rawjson.Escape(piece))))
			out = append(out, restorer.Add(&chat.Chunk{Raw: raw, Events: []chat.Event{{Kind: kind, Choice: choice, Text: raw.Get("delta").Text()}}})...)
		}
	}
	if out = append(out, restorer.End()...); len(out) != 2*len(pieces) {
		t.Fatalf("%d chunks came of %d", len(out), 2*len(pieces))
	}
	for i := 0; i < len(out); i += 2 {
		for _, e := range out[i].Events {
			events += e.Text.String()
		}
		frames += out[i].Raw.Get("delta").String()
	}
	return events, frames
}

func cutAt(text []rune, cuts func(at int) bool) (pieces []string) {
	start := 0
	for at := 1; at <= len(text); at++ {
		if at == len(text) || cuts(at) {
			pieces, start = append(pieces, string(text[start:at])), at
		}
	}
	return pieces
}

func TestMaskingThenRestoringGivesTheTextBackForEveryCut(t *testing.T) {
	check := func(s *Screen, plain string, pieces []string) {
		t.Helper()
		if events, frames := streamed(t, s, chat.ArgumentsEvent, pieces); events != plain || frames != plain {
			t.Fatalf("%q came back as %q in events and %q in frames, want %q", pieces, events, frames, plain)
		}
	}
	t.Run("all the cuts of a short text", func(t *testing.T) {
		s := screenOf(t, "a")
		masked := []rune(maskText(t, s, "E"+awkwardValue))
		for cuts := range 1 << (len(masked) - 1) {
			check(s, "E"+awkwardValue, cutAt(masked, func(at int) bool { return cuts>>(at-1)&1 == 1 }))
		}
	})
	t.Run("random texts", func(t *testing.T) {
		words := []string{"ann@x.io", "bo@y.io", awkwardValue, "E", "EMAIL_", "EMAIL_0123456789ab", "E_", "_", " ", "\n", "é🧦", "-"}
		random := rand.New(rand.NewPCG(1, 2))
		for range 150 {
			var plain string
			for range 1 + random.IntN(8) {
				plain += words[random.IntN(len(words))]
			}
			for range random.IntN(3) {
				plain = inObject(plain)
			}
			s := screenOf(t, "a")
			masked := maskText(t, s, plain)
			if strings.ContainsAny(masked, "@«") || json.Valid([]byte(plain)) != json.Valid([]byte(masked)) {
				t.Fatalf("%q was masked as %q", plain, masked)
			}
			runes := []rune(masked)
			for cut := range runes {
				check(s, plain, cutAt(runes, func(at int) bool { return at == cut }))
			}
			for odds := 1; odds < 12; odds++ {
				check(s, plain, cutAt(runes, func(int) bool { return random.IntN(odds) == 0 }))
			}
		}
	})
}

func TestAValueIsEscapedForWhereItLandsAndMaskedAlikeFromThere(t *testing.T) {
	s := screenOf(t, "a")
	written, want := maskText(t, s, awkwardValue), awkwardValue
	for range 3 {
		written, want = inObject(written), inObject(want)
		if got := s.Restore(rawjson.Escape(written)).String(); got != want {
			t.Errorf("restored %s, want %s", got, want)
		}
		if got := maskText(t, screenOf(t, "a"), want); got != written {
			t.Errorf("sent back, it is %s, want %s", got, written)
		}
	}
}

func TestAnotherKeyHasOtherPlaceholdersAndRestoresNone(t *testing.T) {
	own, other := screenOf(t, "a"), screenOf(t, "b")
	placeholder := maskText(t, own, "ann@x.io")
	sealed := own.Seal([]chat.Part{{Text: rawjson.Text(placeholder)}}, 0)
	if maskText(t, other, "ann@x.io") == placeholder || other.Unseal(sealed) || other.Restore(rawjson.Text(placeholder)).String() != placeholder {
		t.Error("another key shares the placeholder")
	}
	later := screenOf(t, "a")
	if !later.Unseal(sealed) || later.Restore(rawjson.Text(placeholder)).String() != "ann@x.io" || strings.Contains(string(sealed), "ann@") {
		t.Error("the value is not sealed for its own key")
	}
}

func TestAValueIsFoundAgainOnlyInLaterTexts(t *testing.T) {
	s, b := screenOf(t, "a"), NewBatch(nil)
	results := []func() (string, bool){b.String("Ann Lee"), b.String("name: Ann Lee"), b.String("Ann Lee, not Ann Leeson")}
	var got []string
	for i, spans := range [][]detect.Finding{nil, {{Kind: "person", Start: 6, End: 13}}, nil} {
		s.mask(b.texts[i], spans, &s.detected)
		text, _ := results[i]()
		got = append(got, text)
	}
	p := s.placeholders.of("person", "Ann Lee")
	if want := []string{"Ann Lee", "name: " + p, p + ", not Ann Leeson"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyTextIsMaskedInABody(t *testing.T) {
	// V stands for a value, and M for its placeholder.
	const value = "4111111111111111"
	for body, want := range map[string]string{
		`{"novel":[{"deep":"a V"}],"user":"V"}`:                                          `{"novel":[{"deep":"a M"}],"user":"M"}`,
		`{"input":{"id":"V","V":V}}`:                                                     `{"input":{"id":"M","M":"M"}}`,
		`{"arguments":"{\"card\": V}"}`:                                                  `{"arguments":"{\"card\": \"M\"}"}`,
		`{"name":"f","response":{"name":"V"}}`:                                           `{"name":"f","response":{"name":"M"}}`,
		`{"source":{"type":"text","media_type":"a/b","data":"V"}}`:                       `{"source":{"type":"text","media_type":"a/b","data":"M"}}`,
		`{"x":{"type":"thinking","thinking":"V","signature":""}}`:                        `{"x":{"type":"thinking","thinking":"M","signature":""}}`,
		`{"x":{"type":"thinking","thinking":"V","signature":"s"}}`:                       "",
		`{"x":{"type":"reasoning","summary":["V"],"encrypted_content":"V"}}`:             "",
		`{"id":"V","name":"V","seed":V,"thoughtSignature":"V"}`:                          "",
		`{"source":{"type":"base64","data":"V"},"x":"data:a/b;base64,V"}`:                "",
		`{"parts":[{"thought":true,"thoughtSignature":"s","text":"V"}]}`:                 "",
		`{"reasoning_details":[{"type":"reasoning.text","signature":"s","text":"V"}]}`:   "",
		`{"x":{"server_url":"u","headers":{"a":"V"}}}`:                                   "",
		`{"properties":{"url":{},"headers":{"description":"V"}}}`:                        `{"properties":{"url":{},"headers":{"description":"M"}}}`,
		`{"input_examples":[{"url":"V","id":"V","n":V}]}`:                                `{"input_examples":[{"url":"M","id":"M","n":"M"}]}`,
		`{"x":{"default":{"name":"V"}}}`:                                                 `{"x":{"default":{"name":"M"}}}`,
		`{"x":{"role":"user","type":"reasoning","signature":"s","content":"V"}}`:         `{"x":{"role":"user","type":"reasoning","signature":"s","content":"M"}}`,
		`{"x":{"type":"text","thought":true,"signature":"s","text":"V"}}`:                `{"x":{"type":"text","thought":true,"signature":"s","text":"M"}}`,
		`{"parts":[{"type":"thinking","signature":"s","text":"V"}]}`:                     `{"parts":[{"type":"thinking","signature":"s","text":"M"}]}`,
		`{"parts":[{"thought":true,"signature":"s","functionCall":{"args":{"a":"V"}}}]}`: `{"parts":[{"thought":true,"signature":"s","functionCall":{"args":{"a":"M"}}}]}`,
		`{"inlineData":{"mimeType":"a/b","data":"V"}}`:                                   "",
	} {
		s, b := screenOf(t, "a"), NewBatch(nil)
		fill := strings.NewReplacer("V", value, "M", maskText(t, screenOf(t, "a"), value)).Replace
		v := rawjson.MustParse(fill(body))
		result := b.JSON(v.Raw(), chat.RequestStrings(v, ""))
		if err := s.Check(t.Context(), b); err != nil {
			t.Fatal(err)
		}
		if got, changed := result(); changed != (want != "") || changed && string(got) != fill(want) {
			t.Errorf("%s became %s", body, got)
		}
	}
}
