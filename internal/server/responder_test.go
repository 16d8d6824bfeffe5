package server

import (
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"drover/internal/chat"
	"drover/internal/pipeline"
	"drover/internal/server/completions"
	"drover/internal/server/gemini"
)

func streamingResponder() (*responder, *httptest.ResponseRecorder) {
	w := httptest.NewRecorder()
	return &responder{w: w, dialect: completions.Dialect, request: &chat.Request{Stream: true}}, w
}

func TestASilentUpstreamOpensTheStreamAndAFallbackIsReportedAtItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, w := streamingResponder()
		client.Calling(pipeline.Report{Model: "slow", Attempts: 1})
		time.Sleep(2*keepAliveAfter + time.Second)
		client.Called()
		client.finish(&pipeline.Result{
			Report: pipeline.Report{Model: "fallback", Attempts: 2},
			Ending: chat.Ending{Finish: chat.Finish{Reason: chat.Stop}, Cost: "0"},
		})
		body := w.Body.String()
		if strings.Count(body, ": keep-alive") != 2 || w.Header().Get("X-Gateway-Model") != "slow" || !strings.Contains(body, `"gateway":{"model":"fallback"`) {
			t.Errorf("got %v\n%s", w.Header(), body)
		}
	})
}

// Google's SDKs fail on a comment, and read an error only as bare JSON.
func TestGeminisStreamsAreKeptAliveByBlankLinesAlone(t *testing.T) {
	ended := &pipeline.Result{Ending: chat.Ending{Finish: chat.Finish{Reason: chat.Stop}, Cost: "0"}}
	failed := &pipeline.Result{Err: chat.Errorf(503, chat.CodeUpstream, "down")}
	for _, tt := range []struct {
		alt    string
		result *pipeline.Result
		start  string
	}{
		{"sse", ended, `data: {"candidates"`}, {"sse", failed, `{"error"`}, {"", ended, `[{"candidates"`}, {"", failed, `[{"error"`},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, w := streamingResponder()
			client.dialect, _ = gemini.Dialect("m:streamGenerateContent", tt.alt)
			client.Calling(pipeline.Report{Attempts: 1})
			time.Sleep(2*keepAliveAfter + time.Second)
			client.Called()
			client.finish(tt.result)
			rest, keptAlive := strings.CutPrefix(w.Body.String(), "\n\n\n\n")
			if !keptAlive || !strings.HasPrefix(rest, tt.start) || !json.Valid([]byte(strings.TrimPrefix(rest, "data: "))) {
				t.Errorf("got %q, want two keep-alives and then %s", w.Body, tt.start)
			}
		})
	}
}

func TestBackoffNeverOpensTheStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, w := streamingResponder()
		client.Calling(pipeline.Report{Attempts: 1})
		time.Sleep(keepAliveAfter - time.Second)
		client.Called()
		time.Sleep(time.Minute)
		client.finish(&pipeline.Result{Err: chat.Errorf(503, chat.CodeUpstream, "down")})
		if w.Code != 503 {
			t.Errorf("got %d %s, want a real 503", w.Code, w.Body)
		}
	})
}
