package anthropic

import (
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/toolschema"
	"drover/internal/rawjson"
)

// Host says how a cloud's Messages API differs from Anthropic's own, which is the zero value.
type Host struct {
	// Locate, if set, moves a call from Anthropic's path to the host's.
	Locate func(*providers.Call)
	// Version, if set, goes in the body as anthropic_version, in place of the header.
	Version string
	// ModelInPath and StreamInPath leave those members out of the body.
	ModelInPath, StreamInPath bool

	// BetasInBody sends the betas as anthropic_beta, in place of the header.
	BetasInBody bool
	// TakesBeta, if set, says which betas the host knows. The others are dropped, since one fails the request.
	TakesBeta func(name string) bool

	// Drops and Refuses list the members of a body that the host lacks. A dropped
	// cache_control becomes a mark on the last block, which means the same.
	Drops, Refuses []string
	// LacksTools lists how the types of the server tools that it lacks begin. They are dropped.
	LacksTools []string
	// InlineMedia says that images and documents must be in the request, not at a URL or in an upload.
	InlineMedia bool
	// MaxBytes, if set, bounds the body.
	MaxBytes int

	// Framing is nil for server-sent events. Each frame's data must be a Messages event.
	Framing *providers.Framing
}

// Codec translates for the host's Messages API.
func (h *Host) Codec() *providers.Codec { return h.codec(h.encode) }

// CountCodec asks how many tokens a request's prompt has. The answer is the call's Usage.Prompt.
func (h *Host) CountCodec() *providers.Codec { return h.codec(h.encodeCount) }

func (h *Host) codec(encode func(*providers.Call) (providers.Decoder, *chat.Error)) *providers.Codec {
	return &providers.Codec{
		API:         chat.Messages,
		ValidName:   validName,
		ValidID:     validID,
		UniqueIDs:   true,
		ValidSchema: toolschema.Enforceable,
		Framing:     h.Framing,
		Encode:      encode,
	}
}

// fit takes out of a call's request what the host lacks, or refuses it.
func (h *Host) fit(call *providers.Call) *chat.Error {
	req := call.Request
	for _, name := range h.Refuses {
		if member := req.Source.Get(name); call.Native && member.IsSet() && string(member.Raw()) != "[]" {
			return chat.Cannot(name, "is not served where %s is hosted", call.Endpoint.ModelName)
		}
	}
	for i := 0; h.InlineMedia && i < len(req.Messages); i++ {
		if m := &req.Messages[i]; slices.ContainsFunc(m.Parts, refersToMedia) {
			err := chat.Cannot("", "holds a URL or a file's id, and %s is hosted where only base64 is taken", call.Endpoint.ModelName)
			return err.Within("%s[%d]", req.HistoryField(), m.Index)
		}
	}
	if !slices.ContainsFunc(req.Tools, h.lacksTool) {
		return nil
	}
	for _, t := range req.Tools {
		if h.lacksTool(t) {
			call.Notes.Note("tools."+t.Source.Get("type").String(), "dropped")
		}
	}
	kept := req.WithTools(slices.DeleteFunc(slices.Clone(req.Tools), h.lacksTool))
	if choice := req.Choice; choice.Mode == chat.ChoiceNamed && kept.Tool(choice.Name) == nil || choice.Forced() && len(kept.Tools) == 0 {
		return chat.Cannot("tool_choice", "needs a tool that is not served where %s is hosted", call.Endpoint.ModelName)
	}
	call.Request = kept
	return nil
}

func refersToMedia(p chat.Part) bool {
	return p.Media != nil && p.Media.Base64 == nil || slices.ContainsFunc(p.Content, refersToMedia)
}

func (h *Host) lacksTool(t chat.Tool) bool {
	return t.Kind == chat.NativeTool && slices.ContainsFunc(h.LacksTools, func(prefix string) bool {
		return strings.HasPrefix(t.Source.Get("type").String(), prefix)
	})
}

// envelope opens the body with the model, the version and the betas, each where
// the host wants it, and the client's members that pass untouched.
func (e *encoder) envelope(namesModel bool) {
	host, leftOut := e.host, written
	if e.w.Object(); namesModel {
		e.w.Key("model").String(e.Endpoint.UpstreamModel)
	}
	if host.Version != "" {
		e.w.Key("anthropic_version").String(host.Version)
		delete(e.Header, "Anthropic-Version")
		leftOut = slices.Concat(leftOut, []string{"anthropic_version"})
	} else if e.Header["Anthropic-Version"] == nil {
		e.Header["Anthropic-Version"] = []string{Version}
	}
	if host.BetasInBody || host.TakesBeta != nil {
		e.betas()
		leftOut = slices.Concat(leftOut, []string{"anthropic_beta"})
	}
	for _, name := range host.Drops {
		if own := e.own.Get(name); own.Exists() {
			leftOut = slices.Concat(leftOut, []string{name})
			if name != "cache_control" || !e.moveCacheMark(own) {
				e.Drop(name, own)
			}
		}
	}
	e.w.MembersOf(e.own, leftOut...)
}

func (e *encoder) betas() {
	asked := strings.FieldsFunc(strings.Join(e.Header["Anthropic-Beta"], ","), func(r rune) bool { return r == ',' || r == ' ' })
	for _, name := range e.own.Get("anthropic_beta").Items() {
		asked = append(asked, name.String())
	}
	delete(e.Header, "Anthropic-Beta")
	var taken []string
	for _, name := range asked {
		if chat.IsPlain(name, maxBetaName) && (e.host.TakesBeta == nil || e.host.TakesBeta(name)) {
			taken = append(taken, name)
		} else {
			e.Notes.Note("anthropic-beta", "some_dropped")
		}
	}
	switch {
	case len(taken) == 0:
	case e.host.BetasInBody:
		e.w.Key("anthropic_beta").Array()
		for _, name := range taken {
			e.w.String(name)
		}
		e.w.EndArray()
	default:
		e.Header["Anthropic-Beta"] = []string{strings.Join(taken, ",")}
	}
}

const maxBetaName = 128

// moveCacheMark puts a request's own cache_control on the last block that can bear it, as Anthropic does.
func (e *encoder) moveCacheMark(mark rawjson.Value) bool {
	for i := len(e.history) - 1; i >= 0 && mark.IsSet(); i-- {
		if b := e.history[i].lastMarkable(); b != nil {
			if !b.mark.IsSet() {
				b.mark, b.added, e.history[i].source = mark, true, rawjson.Value{}
			}
			e.Notes.Note("cache_control", "moved")
			return true
		}
	}
	return false
}

func (e *encoder) checkSize() *chat.Error {
	if most := e.host.MaxBytes; most > 0 && len(e.w.Bytes()) > most {
		return chat.Cannot(e.Request.HistoryField(), "makes a request of over %d MB, the most that is taken where %s is hosted", most/1e6, e.Endpoint.ModelName)
	}
	return nil
}
