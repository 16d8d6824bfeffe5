package history

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// ForAccount removes from a history what only other accounts can look up: their reasoning, and their ids of
// the items that it led to, which would be refused without it. It reports whether any reasoning went.
func ForAccount(messages []chat.Message, writers map[string]chat.ProviderAccount, account chat.ProviderAccount) (_ []chat.Message, dropped bool) {
	if len(writers) == 0 {
		return messages, false
	}
	kept := make([]chat.Message, 0, len(messages))
	for _, turn := range chat.Turns(messages) {
		if !needsAnother(turn, writers, account) {
			kept = append(kept, turn...)
			continue
		}
		for _, m := range turn {
			dropped = dropped || m.Has(chat.ThinkingPart)
			for _, rest := range without(m, func(p *chat.Part) bool { return p.Kind == chat.ThinkingPart }) {
				kept = append(kept, anonymous(rest))
			}
		}
	}
	return kept, dropped
}

// needsAnother reports whether another account wrote a turn. Encrypted reasoning holds for all of a provider's keys.
func needsAnother(turn []chat.Message, writers map[string]chat.ProviderAccount, account chat.ProviderAccount) bool {
	isSealed := func(p chat.Part) bool { return p.Kind == chat.ThinkingPart && p.Seal != nil }
	sources := make([]rawjson.Value, 0, len(turn))
	for i := range turn {
		sources = append(sources, turn[i].Source)
	}
	for p := range chat.PartsOf(turn) {
		sources = append(sources, p.Source)
	}
	return slices.ContainsFunc(sources, func(source rawjson.Value) bool {
		writer, known := writers[source.Get("id").String()]
		return known && writer != account && (writer.Provider != account.Provider || !slices.ContainsFunc(chat.AllParts(turn), isSealed))
	})
}

// anonymous returns a message without the ids of its items. That of a hosted tool's item is required, and stays.
func anonymous(m chat.Message) chat.Message {
	if m.Has(chat.OpaquePart) {
		return m
	}
	m.Source, m.Parts = withoutID(m.Source), slices.Clone(m.Parts)
	for i := range m.Parts {
		m.Parts[i].Source = withoutID(m.Parts[i].Source)
	}
	return m
}

func withoutID(source rawjson.Value) rawjson.Value {
	if !source.Get("id").Exists() {
		return source
	}
	rest, _ := rawjson.Parse(new(rawjson.Writer).Object().MembersOf(source, "id").EndObject().Bytes()) // It was JSON before.
	return rest
}
