package anthropic

import (
	"iter"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// Plan is a request as this codec would arrange it, for an API that has the same rules under other names.
type Plan struct{ e *encoder }

// Block is a part, and the cache_control that goes on it.
type Block struct {
	*chat.Part
	Mark rawjson.Value
}

// NewPlan arranges a call's history in alternating turns, and places the gateway's cache marks. The client must not be native.
func NewPlan(call *providers.Call) (Plan, *chat.Error) {
	traits := call.Endpoint.Traits
	traits.LateSystem = false
	e := &encoder{Call: call, host: &Host{}, traits: &traits, maxTokens: call.Request.MaxTokens}
	if err := e.arrange(); err != nil {
		return Plan{}, err
	}
	e.placeCacheMarks()
	return Plan{e}, nil
}

// Turn is the system prompt, or all that one role says before the other answers.
type Turn struct {
	Role chat.Role
	// Index is the place of its last message in the client's list.
	Index int
	m     *message
}

// System returns the system prompt, which may have no blocks.
func (p Plan) System() Turn { return Turn{Role: chat.System, m: &p.e.system} }

// History yields the turns in order.
func (p Plan) History() iter.Seq2[int, Turn] {
	return func(yield func(int, Turn) bool) {
		for i := range p.e.history {
			m := &p.e.history[i]
			if !yield(i, Turn{m.role, p.e.Request.Messages[m.end-1].Index, m}) {
				return
			}
		}
	}
}

// Blocks yields the turn's blocks, with the tool results first.
func (t Turn) Blocks() iter.Seq[Block] {
	return func(yield func(Block) bool) {
		for _, b := range t.m.blocks {
			if !yield(Block{b.Part, b.mark}) {
				return
			}
		}
	}
}

// Has reports whether the turn holds a block of that kind.
func (t Turn) Has(kind chat.PartKind) bool { return t.m.has(kind) }

// ToolMark returns the cache_control that goes on the request's i-th tool.
func (p Plan) ToolMark(i int) rawjson.Value {
	tool := &p.e.Request.Tools[i]
	if tool == p.e.markedTool {
		return gatewaysMark
	}
	return toolsMark(tool)
}

// Settings returns the sampling and the thinking that Claude takes, as members of a Messages request,
// and reports whether a tool call can be forced beside them.
func (p Plan) Settings() (settings rawjson.Value, canForce bool) {
	e := p.e
	e.w, e.thinking = new(rawjson.Writer).Object(), e.chooseThinking()
	e.sampling()
	e.writeThinking()
	if e.thinking.effort != "" {
		e.w.Key("output_config").Object().Key("effort").String(e.thinking.effort).EndObject()
	}
	return rawjson.MustParse(string(e.w.EndObject().Bytes())), e.thinking.kind != budgeted
}
