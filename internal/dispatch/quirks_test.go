package dispatch

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/providers"
)

func targetFor(model string) *target {
	t := &target{}
	t.Deployment = &config.Deployment{Endpoint: providers.Endpoint{Provider: &providers.Provider{Name: "up"}, UpstreamModel: model}}
	return t
}

func TestARefusalIsRememberedForATimeAndWithinABound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var quirks learntQuirks
		req := &chat.Request{}
		teach := func(model string) {
			taught := targetFor(model)
			taught.learn(&chat.Error{Refused: []chat.Parameter{{API: chat.Completions, Path: "seed"}}, RefusedForAll: true})
			quirks.confirm(taught, req)
		}
		refuses := func(model string) bool { return len(quirks.apply(targetFor(model), req).Refuses) > 0 }

		teach("m")
		if !refuses("m") || refuses("other") {
			t.Error("the refusal does not hold for its own model alone")
		}
		time.Sleep(rememberFor + time.Second)
		if refuses("m") {
			t.Error("the refusal is never forgotten")
		}
		for i := range 2 * maxRemembered {
			teach(strconv.Itoa(i))
		}
		if len(quirks.known) > maxRemembered {
			t.Errorf("the table has %d entries", len(quirks.known))
		}
	})
}
