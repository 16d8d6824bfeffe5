package anthropic

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// message is a message as it will be sent.
type message struct {
	role   chat.Role
	blocks []block
	// source is the client's own JSON, if that says the same as blocks.
	source rawjson.Value
	// end counts the request's messages up to and including this one.
	end int
	// startsTurn says that the message directly follows one of another role.
	startsTurn bool
}

// block is a part, and the cache_control that goes on it.
type block struct {
	*chat.Part
	mark rawjson.Value
	// added says that the mark is not in the part's Source.
	added bool
}

func (m *message) has(kind chat.PartKind) bool {
	return slices.ContainsFunc(m.blocks, func(b block) bool { return b.Kind == kind })
}

// arrange sorts the request's messages into a system prompt and a history that the API takes.
func (e *encoder) arrange() *chat.Error {
	all := e.sendable()
	leading := 0
	for leading < len(all) && all[leading].role == chat.System {
		leading++
	}
	if leading > 0 && leading < len(all) { // With nothing else to send, they become the user's.
		e.system, all = merged(all[:leading]), all[leading:]
	}
	e.placeLateSystem(all)
	e.history = all[:0]
	for start, end := 0, 0; start < len(all); start = end {
		end = runEnd(all, start)
		run := all[start:end]
		run[0].startsTurn = true
		if slices.ContainsFunc(run, func(m message) bool { return !m.source.Exists() }) {
			e.history = append(e.history, merged(run))
		} else {
			e.history = append(e.history, run...)
		}
	}
	return e.checkEnd()
}

// sendable returns the messages less what the API would refuse. Their blocks lie end to end in one array.
func (e *encoder) sendable() []message {
	messages, count := e.Request.Messages, 0
	for i := range messages {
		count += len(messages[i].Parts)
	}
	all, blocks := make([]message, 0, len(messages)), make([]block, 0, count)
	for i := range messages {
		m, start := &messages[i], len(blocks)
		source, intact := e.Own(m.Source)
		for j := range m.Parts {
			p := &m.Parts[j]
			taken := e.takes(p)
			intact = intact && taken && !needsMending(p)
			if taken {
				blocks = append(blocks, block{Part: p, mark: clientsMark(p)})
			}
		}
		if len(blocks) == start {
			e.Drop("messages.output_config", source.Get("output_config"))
			continue
		}
		if !e.Native {
			last := &blocks[len(blocks)-1]
			last.mark = last.mark.Or(m.Source.Get("cache_control"))
		}
		if !intact {
			source = rawjson.Value{}
		}
		all = append(all, message{role: m.Role, blocks: blocks[start:], source: source, end: i + 1})
	}
	return all
}

// takes reports whether a part can be sent. Blank text and unsigned thinking are refused.
func (e *encoder) takes(p *chat.Part) bool {
	switch p.Kind {
	case chat.TextPart:
		return !isBlankText(p)
	case chat.ThinkingPart:
		return p.Seal.For(e.Seals).Exists()
	case chat.OpaquePart:
		if !p.Seal.For(chat.Messages).Exists() {
			e.Notes.Note("content."+p.Name, "dropped")
			return false
		}
	}
	return true
}

func isBlankText(p *chat.Part) bool { return p.Kind == chat.TextPart && p.Text.IsBlank() }

// needsMending reports whether the API would refuse a Messages client's own block.
func needsMending(p *chat.Part) bool {
	for i := range p.Content {
		if isBlankText(&p.Content[i]) || isMislabelled(&p.Content[i]) {
			return true
		}
	}
	return p.Kind == chat.CallPart && p.Object.Kind() != rawjson.Object || isMislabelled(p)
}

func isMislabelled(p *chat.Part) bool {
	return p.Kind == chat.ImagePart && p.Media.Base64 != nil && p.Media.Type() != p.Media.MIME
}

func runEnd(all []message, start int) (end int) {
	for end = start; end < len(all) && all[end].role == all[start].role; {
		end++
	}
	return end
}

// placeLateSystem makes user text of the system messages that the model does not take
// where they stand. Moving them to the top would change the cached prefix.
func (e *encoder) placeLateSystem(all []message) {
	for start, end := 0, 0; start < len(all); start = end {
		end = runEnd(all, start)
		allowed := e.traits.LateSystem && start > 0 && all[start-1].role == chat.User && (end == len(all) || all[end].role == chat.Assistant)
		if all[start].role != chat.System || allowed {
			continue
		}
		for i := start; i < end; i++ {
			e.Drop("messages.output_config", all[i].source.Get("output_config"))
			all[i].role, all[i].source = chat.User, rawjson.Value{}
		}
		e.Notes.Note("system", "user_text")
	}
}

// merged makes one message of neighbours, with the tool results first.
func merged(run []message) message {
	m := run[0]
	for i := 1; i < len(run); i++ {
		m.blocks, m.source, m.end = m.blocks[:len(m.blocks)+len(run[i].blocks)], rawjson.Value{}, run[i].end
	}
	slices.SortStableFunc(m.blocks, func(a, b block) int { return rank(a) - rank(b) })
	return m
}

func rank(b block) int {
	if b.Kind == chat.ResultPart {
		return 0
	}
	return 1
}

// checkEnd refuses a history that leaves the model nothing to answer.
func (e *encoder) checkEnd() *chat.Error {
	req := e.Request
	if len(e.history) == 0 {
		return chat.Cannot(req.HistoryField(), "must hold some text for %s", e.Endpoint.ModelName)
	}
	var err *chat.Error
	last, final := &e.history[len(e.history)-1], &req.Messages[len(req.Messages)-1]
	switch {
	case last.role != chat.Assistant:
	case final.Role != chat.Assistant:
		err = chat.Cannot("", "is empty, which %s refuses", e.Endpoint.ModelName)
	case e.traits.NoPrefill && !last.has(chat.OpaquePart): // A turn that paused in a server tool is sent back to go on.
		err = chat.Cannot("", "is the assistant's, and %s needs the user's last", e.Endpoint.ModelName)
	case !last.source.Exists():
		e.trimPrefill(&last.blocks[len(last.blocks)-1])
	}
	if err != nil {
		return err.Within("%s[%d]", req.HistoryField(), final.Index)
	}
	return nil
}
