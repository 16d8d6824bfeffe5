package gemini

import (
	"slices"
	"strconv"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

// history reads a request's contents into one array of parts.
type history struct {
	req   *chat.Request
	parts []chat.Part
	turn  modelTurn
	calls openCalls
}

func decodeHistory(req *chat.Request, f *dialect.Fields) {
	contents := f.Required("contents", rawjson.Array)
	count, parts := contents.Len(), 0
	if count == 0 || count > chat.MaxMessages {
		f.Fail(chat.Invalid("contents", "must hold from 1 to %d contents", chat.MaxMessages))
		return
	}
	for _, content := range contents.Items() {
		parts += content.Get("parts").Len()
	}
	const leastValues = 3 // Of a part or a content. A list of anything else is refused at its first item.
	most := contents.Count() / leastValues
	h := history{req: req, parts: req.Reserve(min(count, most)+1, min(parts, most)+1)}
	if system := f.Optional("systemInstruction", rawjson.Object); system.IsSet() {
		f.Fail(h.add(chat.System, 0, system).Within("systemInstruction"))
	}
	for i, content := range contents.Items() {
		role, err := roleOf(content)
		if err == nil {
			err = h.add(role, i, content)
		}
		if err != nil {
			f.Fail(err.Within("contents[%d]", i))
			return
		}
	}
	h.endTurn()
}

func roleOf(content rawjson.Value) (chat.Role, *chat.Error) {
	f := dialect.Open(content)
	switch role := f.Optional("role", rawjson.String); string(role.Text()) {
	case "", "user", "tool", "function":
		return chat.User, f.Err
	case "model":
		return chat.Assistant, f.Err
	case "system":
		return chat.System, f.Err
	default:
		return 0, chat.Invalid("role", "must be user or model, not %.40s", role.Raw())
	}
}

// add reads a content. The model's are joined while they follow each other, since SDKs keep a stream as one for each chunk.
func (h *history) add(role chat.Role, index int, content rawjson.Value) *chat.Error {
	f := dialect.Open(content)
	if role != chat.Assistant {
		h.endTurn()
	} else if !h.turn.source.Exists() {
		h.turn.index, h.turn.source, h.calls = index, content, openCalls{}
	}
	start := len(h.parts)
	for i, source := range f.Optional("parts", rawjson.Array).Items() {
		p, err := h.part(source, role)
		if err != nil {
			return err.Within("parts[%d]", i)
		}
		if role == chat.Assistant {
			h.turn.add(p)
		} else if p.Kind != 0 {
			h.parts = append(h.parts, p)
		}
	}
	h.addMessage(chat.Message{Role: role, Index: index, Source: content}, start)
	return f.Err
}

func (h *history) addMessage(m chat.Message, start int) {
	if m.Parts = dialect.Since(h.parts, start); m.Parts != nil {
		h.req.Messages = append(h.req.Messages, m)
	}
}

func (h *history) endTurn() {
	start := len(h.parts)
	h.parts = h.turn.appendTo(h.parts)
	h.addMessage(chat.Message{Role: chat.Assistant, Index: h.turn.index, Source: h.turn.source}, start)
	h.turn = modelTurn{parts: h.turn.parts[:0]}
}

// part reads a part. One without data has no Kind.
func (h *history) part(source rawjson.Value, role chat.Role) (chat.Part, *chat.Error) {
	f, p := dialect.Open(source), chat.Part{Source: source}
	for key, v := range source.Members() {
		switch name := string(key); {
		case !v.IsSet(), name == "thought", name == "thoughtSignature":
		case name == "mediaResolution", name == "videoMetadata", name == "partMetadata":
			addNative(h.req, "parts."+name)
		case p.Kind != 0 && v.Kind() != rawjson.Object && name != "text":
			addNative(h.req, "parts."+key.String())
		case p.Kind != 0:
			return p, chat.Invalid(key.String(), "is a second kind of data in one part")
		case name == "text":
			p.Kind, p.Text = chat.TextPart, f.Optional("text", rawjson.String).Text()
		case name == "functionCall" && role == chat.Assistant:
			f.Fail(h.call(&p, v).Within("functionCall"))
		case name == "functionResponse" && role == chat.User:
			f.Fail(h.result(&p, v).Within("functionResponse"))
		case name == "functionCall", name == "functionResponse":
			return p, chat.Invalid(key.String(), "cannot be in a content of this role")
		case name == "inlineData":
			f.Fail(readInline(h.req, &p, v).Within("inlineData"))
		case name == "fileData":
			f.Fail(readFile(h.req, &p, v).Within("fileData"))
		case v.Kind() == rawjson.Object: // Such as executableCode.
			makeOpaque(&p, key.String())
		default:
			addNative(h.req, "parts."+key.String())
		}
	}
	return p, f.Err
}

func makeOpaque(p *chat.Part, name string) {
	*p = chat.Part{Kind: chat.OpaquePart, Name: name, Source: p.Source, Seal: &chat.Seal{API: chat.Gemini, Data: p.Source}}
}

// call names a call without an id after its place, which later requests share.
func (h *history) call(p *chat.Part, call rawjson.Value) *chat.Error {
	f := dialect.Open(call)
	p.Kind, p.ID, p.Name, p.Object = chat.CallPart, f.Optional("id", rawjson.String).String(), f.Name("name"), f.Optional("args", rawjson.Object)
	if p.ID == "" {
		p.ID = "call_" + strconv.Itoa(h.turn.index) + "_" + strconv.Itoa(len(h.calls.ids))
	}
	h.calls.add(p)
	return f.Err
}

func (h *history) result(p *chat.Part, result rawjson.Value) *chat.Error {
	f := dialect.Open(result)
	id, name := f.Optional("id", rawjson.String).String(), f.Name("name")
	p.Kind, p.ID = chat.ResultPart, h.calls.take(id, name)
	switch {
	case p.ID != "":
	case h.req.Stateful: // Its call is in the cached content.
		makeOpaque(p, "functionResponse")
		return f.Err
	case id == "":
		f.Fail(chat.Invalid("name", "is %.80q, but the model's last turn has no such call unanswered", name))
	default:
		p.ID = id
	}
	p.Text, p.IsError = resultText(f.Optional("response", rawjson.Object))
	for i, source := range f.Optional("parts", rawjson.Array).Items() {
		inner, err := h.part(source, chat.System) // That role may hold neither calls nor results.
		if err != nil {
			return err.Within("parts[%d]", i)
		}
		if inner.Kind != 0 {
			p.Content = append(p.Content, inner)
		}
	}
	if p.Content != nil {
		p.Content, p.Text = slices.Insert(p.Content, 0, chat.Part{Kind: chat.TextPart, Text: p.Text}), nil
	}
	return f.Err
}

// resultText takes a tool's own output from the object that Gemini demands around it.
func resultText(response rawjson.Value) (text rawjson.Text, isError bool) {
	for _, wrapper := range [...]string{"output", "result", "error"} {
		if inner := response.Get(wrapper); inner.Exists() && response.Count() == inner.Count()+2 {
			response, isError = inner, wrapper == "error" && inner.IsSet()
			break
		}
	}
	if response.Kind() == rawjson.String {
		return response.Text(), isError
	}
	return rawjson.Escape(response.Raw()), isError
}

// openCalls pairs results with the last turn's calls: by id, or else by name and order.
type openCalls struct {
	ids, names []string
	// first is the earliest that has no result. byID and byName are made once one comes out of order.
	first        int
	byID, byName map[string][]int
}

func (o *openCalls) add(call *chat.Part) {
	o.ids, o.names = append(o.ids, call.ID), append(o.names, call.Name)
}

// take returns the id of the call that a result answers, or "".
func (o *openCalls) take(id, name string) string {
	if o.byID == nil && o.first < len(o.ids) && (id == o.ids[o.first] || id == "" && name == o.names[o.first]) {
		o.first++
		return o.ids[o.first-1]
	}
	if o.byID == nil {
		o.byID, o.byName = map[string][]int{}, map[string][]int{}
		for i := o.first; i < len(o.ids); i++ {
			o.byID[o.ids[i]], o.byName[o.names[i]] = append(o.byID[o.ids[i]], i), append(o.byName[o.names[i]], i)
		}
	}
	index, key := o.byName, name
	if _, found := o.byID[id]; found {
		index, key = o.byID, id
	}
	for len(index[key]) > 0 {
		i := index[key][0]
		if index[key] = index[key][1:]; o.ids[i] != "" {
			id, o.ids[i] = o.ids[i], ""
			return id
		}
	}
	return ""
}
