package traces

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/providers"
)

func TestTracingThatIsOffAllocatesNothing(t *testing.T) {
	var off *Tracer
	r := httptest.NewRequest(http.MethodPost, "/v1/chat/completions", nil)
	r.Header.Set("Traceparent", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
	call, reply, record := &providers.Call{Header: http.Header{}}, &chat.Reply{}, &billing.Record{Steps: make([]billing.Step, 3)}
	if n := testing.AllocsPerRun(10, func() {
		ctx := off.Begin(r, time.Now(), "session")
		off.Call(ctx, call).End(reply, chat.Usage{Prompt: 1}, billing.Known(1), nil)
		Propagate(ctx, call.Header)
		off.End(ctx, record)
	}); n != 0 {
		t.Errorf("%.0f allocations", n)
	}
}
