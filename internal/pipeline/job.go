package pipeline

import (
	"errors"
	"time"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/dispatch"
	"drover/internal/ratelimit"
	"drover/internal/rawjson"
	"drover/internal/router"
)

// Job is one client request, with who sent it.
type Job struct {
	ID      string
	Arrived time.Time
	Config  *config.Config
	Caller  access.Principal
	User    string
	// Session and Task are as the client named them, or empty.
	Session, Task string
	Tags          []string

	// Request stays as the client sent it. Decode made it of Body, and does so again if a guard masks that.
	// A request without a Body must have only Messages for text.
	Request *chat.Request
	Body    rawjson.Value
	Decode  func(rawjson.Value) (*chat.Request, *chat.Error)

	Options Options
	// Adjusted names what was changed as the request was read.
	Adjusted chat.Adjustments
	// NoCache bypasses the tool and response caches.
	NoCache bool
	Client  Client
	// Memory is nil for a job of the gateway's own.
	Memory Memory

	// dryRun is set for a job that is only explained, and so starts no run.
	dryRun bool
}

// call asks for a model call on the job's account.
func (j *Job) call(query *router.Query, req *chat.Request, candidates []router.Candidate, p progress) dispatch.Call {
	p.checkpoint()
	return dispatch.Call{
		Request: req, Candidates: candidates, Retry: j.Config.Retry, Affinity: query.Conversation(),
		Caller: j.Caller, User: j.User, Bill: &p.Bill, Progress: p,
	}
}

// Options is a request's "gateway" object.
type Options struct {
	Prompt    string
	Variables rawjson.Value
	Tools     []string
	Trace     bool
}

// Client is the waiting caller. It is sent chunks only if it asked for a stream, or for audio.
type Client interface {
	chat.Sink
	// Calling says that an upstream or a tool is at work, and how things stand.
	Calling(Report)
	// Called says that the work is done.
	Called()
}

// Memory is a request's part of the bound on open requests.
type Memory interface {
	// HoldMore counts more bytes until the request ends, or refuses them.
	HoldMore(bytes int) *chat.Error
}

// NoClient is the Client of a job that nobody waits for, and that is not streamed.
type NoClient struct{ chat.Sink }

// Calling implements Client.
func (NoClient) Calling(Report) {}

// Called implements Client.
func (NoClient) Called() {}

// ErrClientGone is what a Client returns once it cannot be written to.
var ErrClientGone = errors.New("the client has gone")

// The values of Report.Cache.
const (
	cacheHit    = "hit"
	cacheMiss   = "miss"
	cacheBypass = "bypass"
)

// Report is what a reply's headers say.
type Report struct {
	Model, Provider, Tier string
	// Session names the run, if the request is part of one.
	Session  string
	Attempts int
	// Account is the provider's that was last asked for the reply. No header names it.
	Account  chat.ProviderAccount
	Adjusted chat.Adjustments
	// Cache is empty if no cache applied to the request.
	Cache  string
	Limits ratelimit.Remaining
}

// Result is a request's outcome. It is in the ledger, so the client may now be told.
type Result struct {
	Report
	// Err is nil on success.
	Err *chat.Error
	// Rest is what the client has not been sent: the end of a stream, or a whole reply as one chunk.
	Rest []chat.Chunk
	// Reply is the model's last, or nil.
	Reply  *chat.Reply
	Ending chat.Ending
	Cost   billing.Cost
	// CapLowered says that a budget lowered the output cap.
	CapLowered bool
	// Trace holds the steps as JSON, if the client asked for them.
	Trace []byte
}
