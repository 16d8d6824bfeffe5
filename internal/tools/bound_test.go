package tools

import (
	"net/http"
	"strconv"
	"testing"
)

func TestACallBeyondTheOverallBoundTimesOutUnrun(t *testing.T) {
	r, call := startHTTP(t, "20ms", func(http.ResponseWriter, *http.Request) { t.Error("the tool ran") })
	for key := range maxRunning {
		if r.running.acquire(t.Context(), strconv.Itoa(key)) != nil {
			t.Fatal("an idle runner has no room")
		}
	}
	if result := r.Run(t.Context(), call); !result.IsError {
		t.Errorf("got %+v", result)
	}
}
