package openai

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
)

// details gathers OpenRouter's reasoning_details, which hold the signatures of
// the provider behind it. A stream sends each block in fragments.
type details []detail

type detail struct {
	last      rawjson.Value
	text      rawjson.Text
	signature rawjson.Value
}

// textField names the member that a block's fragments add to.
func textField(block rawjson.Value) string {
	if block.Get("type").Is("reasoning.summary") {
		return "summary"
	}
	return "text"
}

func (d *details) add(fragments rawjson.Value) {
	for _, fragment := range fragments.Items() {
		fragment = fragment.Clone()
		if n := len(*d); n == 0 || !(*d)[n-1].continuedBy(fragment) {
			*d = append(*d, detail{})
		}
		block := &(*d)[len(*d)-1]
		block.last, block.text = fragment, append(block.text, fragment.Get(textField(fragment)).Text()...)
		if signature := fragment.Get("signature"); len(signature.Text()) > 0 {
			block.signature = signature
		}
	}
}

func (d *detail) continuedBy(fragment rawjson.Value) bool {
	return !d.signature.IsSet() && !fragment.Get("data").IsSet() &&
		fragment.Get("type").Is(d.last.Get("type").String()) && fragment.Get("index").Int() == d.last.Get("index").Int()
}

func (d details) seal() *chat.Seal {
	if len(d) == 0 {
		return nil
	}
	w := new(rawjson.Writer).Array()
	for _, block := range d {
		field := textField(block.last)
		w.Object().MembersOf(block.last, field, "signature").Optional("signature", block.signature)
		if len(block.text) > 0 {
			w.Key(field).Text(block.text)
		}
		w.EndObject()
	}
	return &chat.Seal{API: chat.Completions, Data: rawjson.MustParse(string(w.EndArray().Bytes()))}
}
