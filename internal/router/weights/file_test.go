package weights

import (
	"bytes"
	"strings"
	"testing"
)

func TestBadWeightsAreRefused(t *testing.T) {
	f, err := Shipped()
	if err != nil {
		t.Fatal(err)
	}
	if len(shipped) > 2<<20 || !bytes.Equal(f.Encode(), shipped) {
		t.Errorf("the shipped %d bytes should be under 2 MB, and survive decoding", len(shipped))
	}
	flipped := func(at int) []byte {
		data := bytes.Clone(shipped)
		data[at] ^= 2
		return data
	}
	for want, data := range map[string][]byte{
		"not a weights file": nil, "train them again": flipped(len(magic)), "damaged": flipped(5000), "cut short": shipped[:5000],
	} {
		if _, err := Decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
