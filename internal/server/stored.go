package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/pipeline"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
	"drover/internal/server/responses"
	"drover/internal/stored"
)

// keepTimeout bounds the storing of a response, which goes on after its client has left.
const keepTimeout = 5 * time.Second

// storingClient is the job's key, with the lifetime that its policy gives to what it stores.
func storingClient(job *pipeline.Job) stored.Client {
	c := stored.Client{Key: job.Caller.Key.Owner(), Hold: job.Memory.HoldMore}
	if job.Request.MayBeStored {
		target, _ := job.Config.Resolve(job.Request.Model) // The pipeline refuses a name that does not resolve.
		c.TTL = job.Config.PolicyFor(job.Caller.Key, target.Route).StoredResponsesTTL
	}
	return c
}

// expandStored replaces the job's request with one that carries the stored history that it names.
func (s *Server) expandStored(ctx context.Context, job *pipeline.Job) error {
	sent := job.Request
	if !responses.NamesStored(sent) {
		return nil
	}
	expanded, err := s.Stored.Expand(ctx, storingClient(job), sent.Source)
	if sent.Stateful {
		s.Telemetry.Looked("stored_response", expanded.Body.Exists())
	}
	if err != nil {
		return s.explainOutage(err)
	}
	if expanded.Body.Exists() {
		if refusal := job.Memory.HoldMore(dialect.Weigh(expanded.Body)); refusal != nil {
			return refusal
		}
		job.Body, job.Decode = expanded.Body, decoderAfter(expanded.Inherited)
		req, refusal := job.Decode(job.Body)
		if refusal != nil {
			return refusal
		}
		req.ID, req.Query, req.Header, req.PreviousReply = sent.ID, sent.Query, sent.Header, sent.PreviousReply
		job.Request = req
	}
	job.Request.Holders = expanded.Holders
	return nil
}

// decoderAfter decodes a body whose first items are inherited. Errors name places in the client's own list.
func decoderAfter(inherited int) func(rawjson.Value) (*chat.Request, *chat.Error) {
	return func(body rawjson.Value) (*chat.Request, *chat.Error) {
		req, refusal := responses.Dialect.Decode(body)
		if refusal != nil {
			return nil, refusal
		}
		for i := range req.Messages {
			req.Messages[i].Index = max(req.Messages[i].Index-inherited, 0)
		}
		return req, nil
	}
}

// keeper stores one job's response.
type keeper struct {
	// claim notes the owner of an id in a frame, and keep stores the response before the client has its end.
	claim, keep func(rawjson.Value, chat.ProviderAccount)
}

// keeperOf returns nil for a response that is not to be stored.
func (s *Server) keeperOf(ctx context.Context, job *pipeline.Job) *keeper {
	if !job.Request.MayBeStored {
		return nil
	}
	return &keeper{
		claim: func(frame rawjson.Value, by chat.ProviderAccount) {
			if id := responses.Introduced(frame); id != "" {
				s.Stored.Owners.Claim(job.Caller.Key.Owner(), by, id)
			}
		},
		keep: func(response rawjson.Value, by chat.ProviderAccount) { s.keepResponse(ctx, job, response, by) },
	}
}

func (s *Server) keepResponse(ctx context.Context, job *pipeline.Job, response rawjson.Value, by chat.ProviderAccount) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keepTimeout)
	defer cancel()
	client := storingClient(job)
	err := s.Stored.Keep(ctx, client, job.Request, response, by)
	switch {
	case errors.Is(err, stored.ErrTooLarge):
		s.Telemetry.StoredResponse("too_large")
	case err != nil:
		s.Telemetry.StoredResponse("failed")
		s.Telemetry.Log.Debug("a response was not stored", "id", job.ID, "error", err)
	case client.TTL > 0 && !response.Get("status").Is("failed"):
		s.Telemetry.StoredResponse("stored")
	}
}

// explainOutage makes a 503 of a failure of Redis or the database, whose own words are for the log alone.
func (s *Server) explainOutage(err error) error {
	if _, explained := errors.AsType[*chat.Error](err); err == nil || explained {
		return err
	}
	s.Telemetry.Log.Warn("a stored response cannot be reached", "error", err)
	return chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the gateway cannot reach its stored responses; its log has the cause")
}

// namedResponse is the response in a route's path.
type namedResponse struct {
	id string
	// kept is the gateway's copy, and provider holds the response under apiKey. Either may be nil, but not both.
	kept     *stored.Response
	provider *config.Provider
	apiKey   string
	// unreachable is why it is unknown whether there is a copy.
	unreachable error
}

// storedRoute serves a route about one of the caller's own responses.
func (s *Server) storedRoute(handle func(*http.Request, caller, namedResponse) (any, error)) http.HandlerFunc {
	return s.client(func(r *http.Request, who caller) (any, error) {
		named, err := s.findResponse(r.Context(), who, chi.URLParam(r, "id"))
		var reply any
		if err == nil {
			reply, err = handle(r, who, named)
		}
		return reply, s.explainOutage(err)
	})
}

func (s *Server) findResponse(ctx context.Context, who caller, id string) (namedResponse, error) {
	kept, unreachable := s.Stored.Find(ctx, who.Key.Owner(), id)
	named := namedResponse{id: id, kept: kept, unreachable: unreachable}
	var holder chat.ProviderAccount
	if kept == nil {
		owners, err := s.Stored.Owners.Of(ctx, who.Key.Owner(), id)
		if err != nil {
			return named, err
		}
		holder = owners[id].Account
	} else if kept.Held() {
		holder = kept.Account
	}
	at := slices.IndexFunc(who.config.Providers, func(p *config.Provider) bool { return p.Name == holder.Provider })
	if at >= 0 {
		named.provider = who.config.Providers[at]
		named.apiKey = named.provider.APIKeys[max(named.provider.KeyOf(holder), 0)]
	} else if kept == nil {
		return named, cmp.Or[error](unreachable, stored.ResponseNotFound(id))
	}
	return named, nil
}

// askProvider passes a request about a response on to the account that holds it.
func (s *Server) askProvider(r *http.Request, named namedResponse, suffix string) (any, error) {
	if named.provider == nil {
		return nil, stored.ResponseNotFound(named.id)
	}
	query := url.Values{}
	for _, name := range [...]string{"after", "limit", "order", "include", "include[]"} {
		query[name] = r.URL.Query()[name]
	}
	reply, failure := s.Upstream.Stored(r.Context(), named.provider, named.apiKey, r.Method, "/responses/"+named.id+suffix, query)
	switch {
	case failure != nil:
		return nil, failure
	case !reply.Exists():
		return nil, stored.ResponseNotFound(named.id)
	}
	return reply, nil
}

func (s *Server) getResponse(r *http.Request, _ caller, named namedResponse) (any, error) {
	if r.URL.Query().Get("stream") == "true" {
		return nil, chat.Invalid("stream", "must be false: a stored response is not streamed again")
	}
	if named.kept != nil {
		return named.kept.Body, nil
	}
	return s.askProvider(r, named, "")
}

// deleteResponse deletes the provider's first, so that a failure there leaves something to try again with.
func (s *Server) deleteResponse(r *http.Request, who caller, named namedResponse) (any, error) {
	if named.unreachable != nil { // A copy would outlive the deletion.
		return nil, named.unreachable
	}
	reply, err := s.askProvider(r, named, "")
	if named.kept == nil || err != nil && chat.AsError(err).Status != http.StatusNotFound {
		return reply, err
	}
	return map[string]any{"id": named.id, "object": "response", "deleted": true}, s.Stored.Delete(r.Context(), who.Key.Owner(), named.kept)
}

func (s *Server) listInputItems(r *http.Request, who caller, named namedResponse) (any, error) {
	if named.kept == nil || !named.kept.Whole() && named.provider != nil {
		return s.askProvider(r, named, "/input_items")
	}
	memory := &meteredBody{shares: &s.inFlight.shares, key: who.Key.Name, maxHeld: who.config.OpenRequestBytes}
	defer memory.release()
	items, found, err := s.Stored.Input(r.Context(), stored.Client{Key: who.Key.Owner(), Hold: memory.HoldMore}, named.kept)
	if err != nil {
		return nil, err
	}
	if !found {
		return s.askProvider(r, named, "/input_items")
	}
	return stored.Page(named.id, items, r.URL.Query())
}
