package rawjson

import (
	"strings"
	"testing"
)

func TestALargeIndexIsAskedForOnceAtItsExactSize(t *testing.T) {
	text := []byte("[" + strings.Repeat(`{"a,":[ ],"b\"[":{},"c":[1,"{:"]},`, 10_000) + "0]")
	var asked []int
	v, err := new(Document).ParseIf(text, func(values int) bool {
		asked = append(asked, values)
		return true
	})
	if err != nil || len(asked) != 1 || asked[0] != v.Count() {
		t.Errorf("asked for %v, and got %d values: %v", asked, v.Count(), err)
	}
	if _, err := new(Document).ParseIf(text, func(int) bool { return false }); err == nil {
		t.Error("a refusal did not stop the parser")
	}
}

func TestKindOfValidatesWithoutAnIndex(t *testing.T) {
	large := `{"a":[` + strings.Repeat("[0],", 100_000) + "0]}"
	for text, want := range map[string]Kind{large: Object, large + "}": Absent, `[ {"a":1} ]`: Array, `{"a":[1,]}`: Absent, "": Absent} {
		data := []byte(text)
		if got := KindOf(data); got != want {
			t.Errorf("%.20s is %v, want %v", text, got, want)
		}
		if allocations := testing.AllocsPerRun(1, func() { KindOf(data) }); allocations > 8 {
			t.Errorf("%.20s took %v allocations", text, allocations)
		}
	}
}
