package tools

import (
	"net/http"
	"testing"
)

func TestACallBeyondTheOverallBoundTimesOutUnrun(t *testing.T) {
	r, call := startHTTP(t, "20ms", func(http.ResponseWriter, *http.Request) { t.Error("the tool ran") })
	if !r.running.TryAcquire(maxRunning) {
		t.Fatal("an idle runner has no room")
	}
	if result := r.Run(t.Context(), call); !result.IsError {
		t.Errorf("got %+v", result)
	}
}
