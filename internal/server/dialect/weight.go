package dialect

import (
	"reflect"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

const (
	// fewValues is the size up to which JSON is not worth a census: a guess can be wrong by little.
	fewValues = 1 << 15
	// guessPerValue is the most that a history of tiny blocks decodes into, for each key and value.
	guessPerValue = 64
	// leastValues is the size of the smallest message or part: an object with one member.
	leastValues = 3
)

var (
	messageBytes = int(reflect.TypeFor[chat.Message]().Size())
	partBytes    = int(reflect.TypeFor[chat.Part]().Size())
	// attachedBytes is the most that a part other than text points to: its media, or its seal and names.
	attachedBytes = int(reflect.TypeFor[chat.Media]().Size())
)

// census counts what a history will decode into. The dialects name their lists alike, so one count serves them all.
type census struct {
	messages, parts, inResults, attached int
}

// Weigh returns the bytes that decoding a body will allocate.
func Weigh(body rawjson.Value) int {
	contents, respelt := body.Get("contents").Or(body.Get("generateContentRequest").Get("contents")), 0
	if contents.Exists() || body.Get("requests").Exists() { // Gemini's dialect may copy a body into one spelling.
		respelt = len(body.Raw()) + body.Count()*rawjson.BytesPerValue
	}
	if body.Count() <= fewValues {
		return respelt + body.Count()*guessPerValue
	}
	var c census
	c.addHistory(body.Get("messages"))
	c.addHistory(body.Get("input"))
	c.parts += c.blocks(body.Get("system"))
	c.addContents(contents)
	return respelt + c.messages*messageBytes + (c.parts+c.inResults)*partBytes + c.attached*attachedBytes
}

// Reserve makes room in req for a history and a system prompt. It returns empty lists for their parts, and for
// those inside results. Growing a long list would leave several times its size behind, so only a short one is guessed.
func Reserve(req *chat.Request, history, system rawjson.Value, messages, guessedParts int) (parts, inResults []chat.Part) {
	if history.Count()+system.Count() <= fewValues {
		most := history.Count()/leastValues + 4 // A list of anything but messages is refused at its first item.
		return req.Reserve(min(messages, most), min(guessedParts, most)), nil
	}
	const bare = 2 // A system prompt and a question may be mere strings.
	c := census{messages: bare, parts: bare}
	c.addHistory(history)
	c.parts += c.blocks(system)
	all := req.Reserve(c.messages, c.parts+c.inResults)
	return all[:0:c.parts], all[c.parts:c.parts]
}

func (c *census) addHistory(history rawjson.Value) {
	if history.Len() > chat.MaxMessages { // It is refused unread.
		return
	}
	for _, message := range history.Items() {
		if message.Kind() == rawjson.Object {
			c.addMessage(message)
		}
	}
}

func (c *census) addMessage(message rawjson.Value) {
	parts := 0
	role := message.Get("role")
	isResult := role.Is("tool") || role.Is("function")
	for key, v := range message.Members() {
		switch isList := v.Kind() == rawjson.Array; {
		case isList && (key.Is("output") || isResult && key.Is("content")):
			inner := c.blocks(v)
			c.inResults += inner
		case isList && (key.Is("content") || key.Is("tool_calls")):
			parts += c.blocks(v)
		case v.IsSet() && (key.Is("content") || key.Is("reasoning_content") || key.Is("function_call")):
			parts++
		}
	}
	c.messages++
	c.parts += max(parts, 1)
}

// addContents counts a history of Gemini's.
func (c *census) addContents(contents rawjson.Value) {
	for _, content := range contents.Items() {
		c.messages++
		for _, part := range content.Get("parts").Items() {
			c.parts++
			if !part.Get("text").Exists() {
				c.attached++
				c.inResults += part.Get("functionResponse").Get("parts").Len()
			}
		}
	}
}

// blocks counts the blocks of a list, and takes in what they hold.
func (c *census) blocks(list rawjson.Value) (n int) {
	for _, block := range list.Items() {
		if block.Kind() != rawjson.Object {
			continue
		}
		n++
		if kind := block.Get("type"); !kind.Is("text") && !kind.Is("input_text") && !kind.Is("output_text") {
			c.attached++
			inner := c.blocks(block.Get("content"))
			c.inResults += inner
		}
	}
	return n
}

// Since returns the parts of a shared list from start on, or nil if there are none.
func Since(parts []chat.Part, start int) []chat.Part {
	if start == len(parts) {
		return nil
	}
	return parts[start:len(parts):len(parts)]
}
