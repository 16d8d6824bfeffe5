package sse

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func readAll(r io.Reader) (events []string, err error) {
	for reader := NewReader(r); ; {
		event, err := reader.Next()
		if err != nil {
			return events, err
		}
		events = append(events, event.Name+"|"+string(event.Data))
	}
}

func TestReaderTakesEveryFormOfEvent(t *testing.T) {
	long := strings.Repeat("x", 2<<20)
	tests := []struct {
		name, stream string
		want         []string
	}{
		{"LF", "event: a\ndata: 1\n\ndata: 2\n\n", []string{"a|1", "|2"}},
		{"CRLF without spaces", "event:a\r\ndata:1\r\n\r\n", []string{"a|1"}},
		{"bare CR", "event: a\rdata: 1\r\rdata: 2\r\r", []string{"a|1", "|2"}},
		{"mixed endings", "data: 1\r\n\rdata: 2\n\r\ndata:[3,\r\ndata:4]\r\r\n", []string{"|1", "|2", "|[3, 4]"}},
		{"comments and blank lines", "\n\n: keep-alive\n\nevent: empty\n\nid: 7\ndata: 1\n\n", []string{"|1"}},
		{"several data lines", "data:[1,\ndata:2]\n\n", []string{"|[1, 2]"}},
		{"a byte order mark", "\uFEFFdata: 1\n\n", []string{"|1"}},
		{"no last blank line", "data: 1", []string{"|1"}},
		{"a line of megabytes", "data: " + long + "\n\n", []string{"|" + long}},
	}
	for _, test := range tests {
		if got, err := readAll(strings.NewReader(test.stream)); !slices.Equal(got, test.want) || !errors.Is(err, io.EOF) {
			t.Errorf("%s: got %.80q and %v", test.name, got, err)
		}
	}
}

func TestReaderRefusesAnEndlessEvent(t *testing.T) {
	for _, piece := range []string{"x", "data: " + strings.Repeat("x", 1000) + "\n"} {
		stream := "data: " + strings.Repeat(piece, 2*MaxEvent/len(piece))
		if _, err := readAll(strings.NewReader(stream)); !errors.Is(err, ErrTooLarge) {
			t.Errorf("got %v, want ErrTooLarge", err)
		}
	}
}

func FuzzReaderIgnoresHowBytesAreSplit(f *testing.F) {
	f.Add("event: a\r\ndata: {}\r\n\r\n: x\ndata: 1\ndata: 2\n\ndata")
	f.Fuzz(func(t *testing.T, stream string) {
		whole, _ := readAll(strings.NewReader(stream))
		if split, _ := readAll(iotest.OneByteReader(strings.NewReader(stream))); !slices.Equal(whole, split) {
			t.Fatalf("whole %q, split %q", whole, split)
		}
	})
}

func TestWriterKeepsIndentedJSONOnOneLine(t *testing.T) {
	var (
		w   Writer
		out strings.Builder
	)
	w.Event("a", []byte("{\r\n \"b\": \"c\\n\"\n}"))
	if _, err := w.WriteTo(&out); err != nil || out.String() != "event: a\ndata: { \"b\": \"c\\n\"}\n\n" {
		t.Errorf("got %q and %v", out.String(), err)
	}
}
