package billing

import (
	"encoding/json"
	"testing"
	"time"
)

func TestParseMoneyIsExact(t *testing.T) {
	for text, want := range map[string]Money{
		"0": 0, "0.1": 100_000_000, "0.003625": 3_625_000, "1e-9": 1, "0.0000000005": 1, "0.0000000004": 0,
		"-2.5": -2_500_000_000, "8999999999.999999": 8_999_999_999_999_999_000, "1e-999999999": 0,
	} {
		if got, err := ParseMoney(text); got != want || err != nil {
			t.Errorf("%s: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestParseMoneyRefusesWhatIsNoAmount(t *testing.T) {
	for _, text := range []string{"", "ten", "$1", "1,5", "1/3", "NaN", "Inf", "9e9", "1e999999999"} {
		if got, err := ParseMoney(text); err == nil {
			t.Errorf("%q was read as %s", text, got)
		}
	}
}

func TestAmountsSurviveJSON(t *testing.T) {
	type amounts struct {
		Money         Money
		Free, Unknown Cost
		Time          Millis
	}
	want := amounts{-1_050_000_001, Known(0), Cost{}, Millis(1005 * time.Microsecond)}
	data, err := json.Marshal(want)
	if err != nil || string(data) != `{"Money":-1.050000001,"Free":0,"Unknown":null,"Time":1.005}` {
		t.Fatalf("wrote %s, %v", data, err)
	}
	var got amounts
	if err := json.Unmarshal(data, &got); err != nil || got != want {
		t.Errorf("read %+v, %v; want %+v", got, err, want)
	}
}
