package billing

import (
	"testing"

	"drover/internal/chat"
)

func TestFeesAreBilledByThePieceInAnyTierAndRegion(t *testing.T) {
	p := &Price{
		Rates:   Rates{Per: Fees{Image: 4 * cent, AudioMinute: 6 * cent / 10, MillionCharacters: 15 * Dollar, Search: cent / 5}},
		Modes:   map[string]*Price{"flex": {}},
		Regions: map[string]Money{"us": 2 * Dollar},
		Surge:   &Surge{Times: 2},
	}
	for used, want := range map[chat.Extras]string{
		{Images: 3}: "0.12", {AudioMillis: 90_000}: "0.009", {Characters: 1000}: "0.015", {Searches: 2}: "0.004",
	} {
		u := chat.Usage{Extras: used, Mode: "flex", Region: "us"}
		if cost, most := p.Cost(u, monday).String(), p.Most(u, monday).String(); cost != want || most != want {
			t.Errorf("%+v: cost %s and most %s, want %s", used, cost, most, want)
		}
	}
}
