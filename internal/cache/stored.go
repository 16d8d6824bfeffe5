package cache

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
)

// partKinds gives the kinds names that do not depend on their order in the program.
var partKinds = map[chat.PartKind]string{
	chat.TextPart: "text", chat.CallPart: "call", chat.ResultPart: "result", chat.ThinkingPart: "thinking", chat.OpaquePart: "opaque",
}

// writeParts stores a reply's parts as a member, with their texts and seals byte for byte.
func writeParts(w *rawjson.Writer, name string, parts []chat.Part) {
	if len(parts) == 0 {
		return
	}
	w.Key(name).Array()
	for i := range parts {
		p := &parts[i]
		w.Object().Key("kind").String(partKinds[p.Kind]).Key("text").Text(p.Text)
		if p.ID != "" || p.Name != "" {
			w.Key("id").String(p.ID).Key("name").String(p.Name)
		}
		if p.IsError {
			w.Key("error").Bool(true)
		}
		writeSeal(w, "seal", p.Seal)
		w.EndObject()
	}
	w.EndArray()
}

func readParts(list rawjson.Value) (parts []chat.Part) {
	for _, v := range list.Items() {
		p := chat.Part{ID: v.Get("id").String(), Name: v.Get("name").String(), Text: v.Get("text").Text(), IsError: v.Get("error").Bool(), Seal: readSeal(v.Get("seal"))}
		for kind, name := range partKinds {
			if v.Get("kind").Is(name) {
				p.Kind = kind
			}
		}
		parts = append(parts, p)
	}
	return parts
}

func writeSeal(w *rawjson.Writer, name string, seal *chat.Seal) {
	if seal == nil {
		return
	}
	w.Key(name).Object().Key("api").String(string(seal.API)).Key("provider").String(seal.Provider)
	if seal.Maker != "" {
		w.Key("maker").String(seal.Maker)
	}
	w.Key("data").Value(seal.Data).EndObject()
}

func readSeal(v rawjson.Value) *chat.Seal {
	if !v.IsSet() {
		return nil
	}
	return &chat.Seal{API: chat.API(v.Get("api").String()), Provider: v.Get("provider").String(), Maker: v.Get("maker").String(), Data: v.Get("data")}
}
