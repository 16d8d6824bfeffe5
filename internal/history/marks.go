package history

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"drover/internal/cache"
	"drover/internal/chat"
)

// maxArguments is more than a model writes. Longer arguments are left out of a name, since sorting them takes many times their size.
const maxArguments = 1 << 20

// Mark is an assistant turn of a history, and the name under which it would be remembered.
type Mark struct {
	Start, End int
	Name       string
}

// Marks names a history's turns that have calls. With all, it names those of
// plain text too, which costs a hash of the history. A name is marked once, or a
// history that repeats one call would have its remembered turn put back as often.
func Marks(req *chat.Request, user string, all bool) (marks []Mark) {
	past, named := newTrail(user), map[string]bool{}
	hashing := all || req.NoCallIDs
	for p := range chat.PartsOf(req.Messages) {
		hashing = hashing || p.Kind == chat.CallPart && counted(p.ID)
	}
	for start, turn := range chat.Turns(req.Messages) {
		if turn[0].Role == chat.Assistant {
			if call := firstCall(turn); call != nil || all {
				if name := past.name(turn, call, req.NoCallIDs); !named[name] {
					marks, named[name] = append(marks, Mark{start, start + len(turn), name}), true
				}
			}
		}
		if hashing {
			past.add(turn)
		}
	}
	return marks
}

// NameOf returns the name that Marks will give to a reply, once the client sends it back.
func NameOf(req *chat.Request, user string, reply []chat.Part) string {
	past, turn := newTrail(user), []chat.Message{{Role: chat.Assistant, Parts: reply}}
	call := firstCall(turn)
	if call == nil || req.NoCallIDs || counted(call.ID) {
		past.add(req.Messages)
	}
	return past.name(turn, call, req.NoCallIDs)
}

func firstCall(turn []chat.Message) *chat.Part {
	for p := range chat.PartsOf(turn) {
		if p.Kind == chat.CallPart {
			return p
		}
	}
	return nil
}

// trail is a hash of the visible history so far.
type trail struct {
	xxhash.Digest
	user string
}

func newTrail(user string) *trail {
	t := &trail{user: user}
	t.Reset()
	t.write([]byte(user))
	return t
}

func (t *trail) write(data []byte) {
	_, _ = t.Write(data) // A digest takes everything.
	_, _ = t.WriteString("\x00")
}

// add leaves out what clients rewrite between turns: system prompts, thinking and old results.
func (t *trail) add(messages []chat.Message) {
	for i := range messages {
		for p := range chat.PartsOf(messages[i : i+1]) {
			if messages[i].Role != chat.System && (p.Kind == chat.TextPart || p.Kind == chat.CallPart) {
				t.write(p.Text)
				t.write([]byte(p.ID))
			}
		}
	}
}

// counted reports whether a call id may be a count, such as call_1 or functions.read:0, which other conversations have too.
func counted(id string) bool {
	const leastRandom, mostDigits = 9, 4
	stem := strings.TrimRight(id, "0123456789")
	digits := len(id) - len(stem)
	return len(id) < leastRandom || digits > 0 && digits <= mostDigits && strings.ContainsAny(stem[len(stem)-1:], "_:.-")
}

// name is a turn's first call id if it has a random one that the client returns, and otherwise a hash of the way there.
func (t *trail) name(turn []chat.Message, call *chat.Part, noCallIDs bool) string {
	own := *t
	switch {
	case call == nil:
		own.write(shownText(turn))
		return "text:" + strconv.FormatUint(own.Sum64(), 36)
	case noCallIDs:
	case counted(call.ID):
		own.write([]byte(call.ID))
	default:
		return "call:" + strconv.Quote(t.user) + call.ID
	}
	if len(call.Text)+len(call.Object.Raw()) > maxArguments {
		own.write([]byte(call.Name))
	} else {
		arguments, _ := call.ArgumentsObject()
		own.write(cache.Canonical([]byte(call.Name), arguments))
	}
	return "args:" + strconv.FormatUint(own.Sum64(), 36)
}

// shownText is a turn's text, free of the escapes and outer spaces that clients change.
func shownText(turn []chat.Message) []byte {
	var text []byte
	for p := range chat.PartsOf(turn) {
		if p.Kind == chat.TextPart {
			text = p.Text.AppendDecoded(text)
		}
	}
	return bytes.TrimSpace(text)
}
