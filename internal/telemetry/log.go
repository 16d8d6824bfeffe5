package telemetry

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"drover/internal/billing"
	"drover/internal/rawjson"
)

const (
	// gatherFor is the longest that a line waits for others, and gatherBytes the most that waits.
	gatherFor   = 20 * time.Millisecond
	gatherBytes = 32 << 10
)

// LogWriter writes a line at once when it is quiet, and under load gathers
// lines, to spare each request a system call.
type LogWriter struct {
	mu        sync.Mutex
	out       io.Writer
	gathered  []byte
	lastWrite time.Time
	line      rawjson.Writer
}

// NewLogWriter writes to out. Flush it before the process ends.
func NewLogWriter(out io.Writer) *LogWriter { return &LogWriter{out: out} }

// Write sends a line on at once, after any that wait: what is not a request's line may be the last before a crash.
func (l *LogWriter) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.gathered = append(l.gathered, line...)
	l.flush()
	return len(line), nil
}

// Flush writes the lines that wait.
func (l *LogWriter) Flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flush()
}

func (l *LogWriter) flush() {
	if len(l.gathered) > 0 {
		_, _ = l.out.Write(l.gathered) // There is nowhere to report a failure to log.
		l.gathered, l.lastWrite = l.gathered[:0], time.Now()
	}
}

// request writes a request's line as slog's JSON handler would, but without building its attributes. It holds no bodies.
func (l *LogWriter) request(r *billing.Record) {
	var scratch [40]byte
	now := r.Time.Add(time.Duration(r.Latency))
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.line.Reset().Object().Key("time").Text(now.AppendFormat(scratch[:0], time.RFC3339Nano)).Literal(`"level":"INFO","msg":"request"`)
	w.Key("id").String(r.ID).Key("key").String(r.Key).Key("api").String(string(r.API)).Key("requested").String(r.Requested)
	w.Key("model").String(r.Model).Key("provider").String(r.Provider).Key("status").Int(r.Status).Key("code").String(r.Code)
	w.Key("attempts").Int(r.Attempts).Key("prompt_tokens").Int(r.Usage.Prompt).Key("completion_tokens").Int(r.Completion)
	w.Key("cost_usd").Raw(r.Cost.Append(scratch[:0])).Key("latency_ms").Raw(r.Latency.Append(scratch[:0])).EndObject()

	first := len(l.gathered) == 0
	l.gathered = append(append(l.gathered, w.Bytes()...), '\n')
	switch {
	case len(l.gathered) >= gatherBytes || now.Sub(l.lastWrite) >= gatherFor:
		l.flush()
	case first:
		time.AfterFunc(gatherFor, l.Flush)
	}
}

func (t *Telemetry) logRequest(ctx context.Context, r *billing.Record) {
	if t.Requests != nil && t.Log.Enabled(ctx, slog.LevelInfo) {
		t.Requests.request(r)
	}
}
