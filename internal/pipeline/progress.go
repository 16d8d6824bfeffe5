package pipeline

import (
	"cmp"
	"slices"

	"drover/internal/chat"
	"drover/internal/dispatch"
	"drover/internal/ratelimit"
)

// purpose says why a model is called.
type purpose uint8

const (
	// forClient is a call that the client would have paid for without the gateway too.
	forClient purpose = iota
	// forRepair is a further try at the client's reply.
	forRepair
	// forGateway is a call whose reply the client never gets, such as a summary.
	forGateway
)

// progress tells the recorder and the waiting client how a model call goes.
type progress struct {
	*recorder
	purpose purpose
}

func (r *recorder) progress(why purpose) progress { return progress{r, why} }

func (p progress) Attempting(a *dispatch.Attempt) {
	p.result.Attempts = p.Attempts
	if p.purpose != forGateway {
		p.aimAt(a.Candidate)
		p.result.Limits, p.result.CapLowered, p.result.Account = a.Left, a.CapLowered, a.Account
		p.result.Adjusted = slices.Clone(p.notes)
		p.result.Adjusted.Merge(a.Adjusted)
		if a.LastResort {
			p.result.Adjusted.Note("model", "last_resort")
		}
	}
	p.working()
}

func (p progress) Attempted(a *dispatch.Attempt) {
	p.idle()
	if p.purpose == forClient && !a.Wasted {
		p.credit(a)
	}
	if a.Wasted {
		p.checkpoint()
	}
}

func (p progress) Refused(left ratelimit.Remaining) { p.result.Limits = left }

// working and idle bracket the time in which an upstream or a tool has the request.
func (r *recorder) working() { r.job.Client.Calling(r.result.Report) }
func (r *recorder) idle()    { r.job.Client.Called() }

// credit adds an attempt to the baseline. Cache hits count as our saving only where we asked for the caching.
func (r *recorder) credit(a *dispatch.Attempt) {
	baseline, used := cmp.Or(r.baseline, a.Deployment), a.Usage
	if a.PlacedCache {
		used.Cached, used.CacheWrite, used.LongCacheWrite = 0, 0, 0
		r.Savings.PromptCache += a.Cost(used, r.Time).Amount - a.Cost(a.Usage, r.Time).Amount
		if !baseline.Via().NeedsCacheMarks { // It would have had these hits without us.
			used.Cached = a.Usage.Cached
		}
	}
	r.Baseline = r.Baseline.Plus(baseline.Cost(used, r.Time))
}

// clientSink is the client's stream. It notes the time of the first token.
type clientSink struct{ rec *recorder }

func (s clientSink) Send(c *chat.Chunk) error {
	s.rec.firstToken()
	for i := 0; s.rec.ReplyID == "" && i < len(c.Events); i++ { // A stream of several rounds has the id of its first.
		if c.Events[i].Kind == chat.StartEvent {
			s.rec.ReplyID = c.Events[i].ID
		}
	}
	return s.rec.guard.send(c, s.rec.job.Client)
}

func (s clientSink) Flush() error { return s.rec.job.Client.Flush() }
