package pipeline

import (
	"slices"

	"drover/internal/chat"
)

// noteLosses names what the model wrote and the client does not get. A rebuilt reply has only what its events say.
func (r *recorder) noteLosses(reply *chat.Reply, rebuilt bool) {
	req, lost := r.job.Request, slices.Clone(reply.Losses.Certain)
	if rebuilt {
		lost.Merge(reply.Losses.UnlessRelayed)
	}
	if rebuilt && req.Logprobs {
		lost.Note("logprobs", "dropped")
	}
	for i := range reply.Parts {
		if p := &reply.Parts[i]; p.Kind == chat.OpaquePart && !p.Seal.For(req.API).Exists() {
			lost.Note("reply."+p.Name, "dropped")
		}
	}
	if native := reply.Finish.Native; native != nil && native.API != req.API {
		if native.Data.Get("stop_reason").Is("pause_turn") {
			lost.Note("reply.pause_turn", "length")
		}
		if native.Data.Get("stop_details").IsSet() {
			lost.Note("reply.stop_details", "dropped")
		}
	}
	if len(lost) > 0 {
		r.notes.Merge(lost)
		r.result.Adjusted = slices.Clone(r.result.Adjusted) // The client may hold the old list.
		r.result.Adjusted.Merge(lost)
	}
}

// noteLostCalls names the calls that the client's dialect cannot hold as they were written.
func (r *recorder) noteLostCalls(final *outcome) {
	req := r.job.Request
	needsObjects := req.API == chat.Messages && !req.Stream || req.API == chat.Gemini
	holdsOne := req.API == chat.Completions && req.NoCallIDs
	if !needsObjects && !holdsOne {
		return
	}
	for i, call := range (&chat.Reply{Parts: final.visible()}).Calls() {
		if _, isObject := call.ArgumentsJSON(); needsObjects && !isObject {
			r.note("reply.tool_call.arguments", "emptied")
		}
		if holdsOne && i > 0 {
			r.note("reply.tool_calls", "first_only")
		}
	}
}
