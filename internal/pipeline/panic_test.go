package pipeline

import (
	"net/http"
	"testing"

	"drover/internal/chat"
	"drover/internal/dispatch"
)

func TestAPanicStillSettlesAndLeavesItsRecord(t *testing.T) {
	tests := map[string]struct {
		arrange func(*rig)
		billed  bool
	}{
		"in the upstream's reply": {func(r *rig) { r.answer = func(string) error { panic("a bug") } }, true},
		"in a stage":              {func(r *rig) { r.config.Models[0].Deployments[0].Provider.APIKeys = nil }, false},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil)
			tt.arrange(r)
			result := r.ask("alone")
			if result.Err == nil || result.Err.Code != chat.CodeInternal || !result.Err.NoRetry {
				t.Fatalf("got %+v", result.Err)
			}
			if len(r.records) != 1 || r.records[0].Status != http.StatusInternalServerError || (r.records[0].Usage.Prompt > 0) != tt.billed {
				t.Errorf("recorded %+v", r.records)
			}
			states, err := r.Dispatcher.Limiter.State(t.Context(), dispatch.ModelScopes(nil, r.config.Models[0].Deployments[0]))
			if err != nil || states[0].InFlight != 0 {
				t.Errorf("the limits stand at %+v, %v", states, err)
			}
		})
	}
}
