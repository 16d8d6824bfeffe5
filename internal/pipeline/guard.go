package pipeline

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/guards"
	"drover/internal/rawjson"
	"drover/internal/recycle"
)

// guard is one request's guards. It is nil where there are none.
//
// The client's body is masked as a whole and decoded again, so every later stage, and all that it
// keeps or sends, has only placeholders. What enters by another way goes through admit.
type guard struct {
	*guards.Screen
	pipeline *Pipeline
	rec      *recorder
	restorer *guards.Restorer

	// checked is the request once it has passed, and fromClient counts the values in it.
	checked    *chat.Request
	fromClient int
	// decoded is set if the body was masked, and buffer then holds its bytes.
	decoded *chat.Request
	buffer  *recycle.Buffer[rawjson.Document]
	// incomplete says that some text has not been seen by every guard.
	incomplete bool
}

// openGuard gives the recorder the job's guard, if it has one.
func (p *Pipeline) openGuard(ctx context.Context, job *Job, rec *recorder) error {
	var route *config.Route
	if len(job.Config.Guards) > 0 {
		target, _ := job.Config.Resolve(job.Request.Model) // The router refuses a name that does not resolve.
		route = target.Route
	}
	list, refusal := job.Config.GuardsFor(job.Caller.Key, route)
	if refusal != nil {
		return refusal
	}
	if job.dryRun {
		list = slices.DeleteFunc(list, func(g *config.Guard) bool { return g.Detectors == nil })
	}
	if len(list) == 0 {
		rec.unguarded = true
		return nil
	}
	secret, err := p.GuardSecret(ctx, job.Config)
	rec.guard = &guard{pipeline: p, rec: rec}
	rec.guard.Screen = guards.NewScreen(list, secret, job.Caller.Key.Owner(), &p.guardServices, rec.guard)
	if err != nil {
		p.Telemetry.Log.Error("the guards' secret cannot be read", "id", job.ID, "error", err)
		return chat.Errorf(http.StatusServiceUnavailable, chat.CodeGuardUnavailable, "the guards cannot reach their secret; the gateway's log has the cause")
	}
	return nil
}

// screen is nil for a nil g.
func (g *guard) screen() *guards.Screen {
	if g == nil {
		return nil
	}
	return g.Screen
}

var guardBuffers recycle.Pool[rawjson.Document]

// checkRequest returns the job's request and its additions as a provider may have them.
func (g *guard) checkRequest(ctx context.Context, job *Job, added additions) (*chat.Request, additions, error) {
	if g == nil {
		return job.Request, added, nil
	}
	buffer := guardBuffers.Get(2 * len(job.Body.Raw()))
	defer func() {
		if g.buffer == nil {
			buffer.Release()
		}
	}()
	batch, req := guards.NewBatch(buffer.Bytes), new(*job.Request)
	prompt, setTools, setEnvelope := batch.Messages(added.prompt), addTools(batch, added.tools), addEnvelope(batch, req)
	body := batch.JSON(job.Body.Raw(), chat.RequestStrings(job.Body, req.HistoryField()))
	var ownMessages []chat.Message
	if !job.Body.Exists() {
		ownMessages = req.Messages
	}
	messages := batch.Messages(ownMessages)
	if err := g.Check(ctx, batch); err != nil {
		return nil, added, err
	}

	if masked, changed := body(); changed {
		var refusal *chat.Error
		if req, refusal = decodeMasked(job, masked, &buffer.Extra); refusal != nil {
			return nil, added, refusal
		}
		g.decoded, g.buffer = req, buffer
	}
	if masked, changed := messages(); changed {
		req = req.With(masked)
	}
	added.prompt, _ = prompt()
	setTools()
	setEnvelope(req)
	g.checked, g.fromClient = req, g.Masked()
	return req, added, nil
}

func decodeMasked(job *Job, masked []byte, doc *rawjson.Document) (*chat.Request, *chat.Error) {
	if job.Memory != nil {
		if refusal := job.Memory.HoldMore(2*len(masked) + rawjson.BytesPerValue*job.Body.Count()); refusal != nil {
			return nil, refusal
		}
	}
	body, _ := doc.Parse(masked) // Only strings have changed.
	req, refusal := job.Decode(body)
	if refusal != nil {
		return nil, refusal
	}
	sent := job.Request
	req.ID, req.PreviousReply, req.Holders = sent.ID, sent.PreviousReply, sent.Holders
	return req, nil
}

// addTools returns a function that masks the definitions in place.
func addTools(batch *guards.Batch, tools []chat.Tool) func() {
	var edits []func()
	for i := range tools {
		t := &tools[i]
		description, parameters := batch.String(t.Description.String()), batch.JSON(t.Parameters.Raw(), chat.RequestStrings(t.Parameters, ""))
		edits = append(edits, func() {
			if masked, changed := description(); changed {
				t.Description = rawjson.Escape(masked)
			}
			if masked, changed := parameters(); changed {
				t.Parameters = rawjson.MustParse(string(masked))
			}
		})
	}
	return func() {
		for _, edit := range edits {
			edit()
		}
	}
}

// addEnvelope adds the headers and the query that go along, and returns a function that gives them to a request.
func addEnvelope(batch *guards.Batch, sent *chat.Request) func(*chat.Request) {
	header := sent.Header.Clone()
	query, _ := url.ParseQuery(sent.Query) // The server wrote it.
	results := map[*string]func() (string, bool){}
	for _, fields := range [...]map[string][]string{header, query} {
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			for i, value := range fields[name] {
				if !strings.HasSuffix(name, "-Version") && !strings.HasSuffix(name, "-Beta") {
					results[&fields[name][i]] = batch.String(value)
				}
			}
		}
	}
	return func(req *chat.Request) {
		for value, result := range results {
			*value, _ = result()
		}
		req.Header, req.Query = header, query.Encode()
	}
}

// admit checks messages that do not come from the client. They then await moderation.
func (g *guard) admit(ctx context.Context, messages []chat.Message) ([]chat.Message, error) {
	batch := guards.NewBatch(nil)
	result := batch.Messages(messages)
	if err := g.Check(ctx, batch); err != nil {
		g.incomplete = true
		return nil, err
	}
	messages, _ = result()
	return messages, nil
}

// admitParts admits and moderates the parts of one message. g may be nil.
func (g *guard) admitParts(ctx context.Context, parts []chat.Part) ([]chat.Part, error) {
	if g == nil || len(parts) == 0 {
		return parts, nil
	}
	messages, err := g.admit(ctx, []chat.Message{{Parts: parts}})
	if err != nil {
		return nil, err
	}
	return messages[0].Parts, g.Moderate(ctx)
}

// admitTurn takes in the values of a remembered turn, or checks one that other guards, or none, have let in.
func (g *guard) admitTurn(ctx context.Context, turn *cache.Turn) error {
	if g == nil || turn == nil || len(turn.Rounds)+len(turn.Parts) == 0 || g.Unseal(turn.Sealed) {
		return nil
	}
	n := len(turn.Rounds)
	all, err := g.admit(ctx, append(slices.Clip(turn.Rounds), chat.Message{Parts: turn.Parts}, chat.Message{Parts: turn.Results}))
	if err == nil {
		turn.Rounds, turn.Parts, turn.Results = all[:n], all[n].Parts, all[n+1].Parts
	}
	return err
}

// masked returns what a model has written as it will be once a client has sent it back. A model may write an address of its own.
func (g *guard) masked(ctx context.Context, parts []chat.Part, askServices bool) []chat.Part {
	if g == nil {
		return parts
	}
	batch := guards.NewBatch(nil)
	result := batch.Messages([]chat.Message{{Parts: parts}})
	g.Mask(ctx, batch, askServices)
	messages, _ := result()
	return messages[0].Parts
}

// asReturned is masked for an outcome, by which the next request finds its turn and its run.
func (g *guard) asReturned(ctx context.Context, final *outcome) *outcome {
	if g == nil {
		return final
	}
	returned, n := *final, len(final.Reply.Parts)
	parts := append(slices.Clip(final.Reply.Parts), chat.Part{Kind: chat.TextPart, Text: final.shown})
	parts = g.masked(ctx, parts, len(final.rounds)+len(final.results) > 0)
	returned.Answer = new(*final.Answer)
	returned.Reply.Parts, returned.shown = parts[:n:n], parts[n].Text
	return &returned
}

func (g *guard) release() {
	if g != nil && g.decoded != nil {
		g.decoded.Release()
		g.buffer.Release()
	}
}
