package server

import (
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/pipeline"
	"drover/internal/server/dialect"
)

// Anyone can send a bad key, so a replica records only so many at once, and then one in each interval.
const (
	strangersAtOnce = 100
	strangerEvery   = time.Minute
)

// strangers bounds the records of requests whose key was refused.
type strangers struct {
	once    sync.Once
	limiter *rate.Limiter
}

func (s *strangers) allow() bool {
	s.once.Do(func() { s.limiter = rate.NewLimiter(rate.Every(strangerEvery), strangersAtOnce) })
	return s.limiter.Allow()
}

// recordStranger lets the id of a refused key's request be found. The record holds nothing that the caller wrote.
func (s *Server) recordStranger(job *pipeline.Job, r *http.Request, d *dialect.Dialect, refusal *chat.Error) {
	if !s.strangers.allow() {
		return
	}
	record := billing.NewBill(billing.Record{
		ID: job.ID, Time: job.Arrived, API: d.API, Status: refusal.Status, Code: refusal.Code,
		Message: billing.Clip(refusal.Error(), billing.MaxDetail), Remote: r.RemoteAddr, Latency: billing.Millis(time.Since(job.Arrived)),
	}).Record
	_ = s.Ledger.Append(&record) // The refusal stands without its record, and /readyz reports the ledger.
}
