package cache

import (
	"strings"
	"testing"
	"time"
)

func TestTurnsAndResponsesOfAnotherVersionAreMisses(t *testing.T) {
	s := openLocal(t)
	const entry = `{"version":1,"model":"m","parts":[{"kind":"text","text":"Hello"}],"baseline_usd":null}`
	for stored, known := range map[string]bool{entry: true, strings.Replace(entry, "1", "2", 1): false, entry[:30]: false} {
		set(t, s, turnPrefix("shop")+"call_1", stored, time.Hour)
		set(t, s, responseKey(nil), stored, time.Hour)
		turn := must(NewTurns(s).Recall(t.Context(), "shop", []string{"call_1"}))[0]
		response := must(NewResponses(s).Get(t.Context(), nil))
		if (turn != nil) != known || (response != nil) != known {
			t.Errorf("%s was read as %+v and %+v", stored, turn, response)
		}
	}
}
