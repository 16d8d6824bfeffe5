package bedrock_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"drover/internal/providers/bedrock"
	"drover/test/fake"
)

// readFrames returns each frame as name=data, and the error that ended the stream, unless it ended well.
func readFrames(stream io.Reader) (frames []string, err error) {
	for reader := bedrock.EventStream.NewReader(stream); ; {
		name, data, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return frames, nil
		}
		if err != nil {
			return frames, err
		}
		frames = append(frames, name+"="+string(data))
	}
}

var (
	firstFrame = fake.AWSEvent("messageStart", `{"role":"assistant"}`)
	twoFrames  = slices.Concat(firstFrame, fake.AWSChunk(`{"type":"message_stop"}`))
)

func TestFramesAreReadHoweverTheyArrive(t *testing.T) {
	got, err := readFrames(iotest.OneByteReader(bytes.NewReader(twoFrames)))
	if want := []string{`messageStart={"role":"assistant"}`, `message_stop={"type":"message_stop"}`}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestAStreamEndsWellOnlyBetweenFrames(t *testing.T) {
	for end := range len(twoFrames) {
		if _, err := readFrames(bytes.NewReader(twoFrames[:end])); (err == nil) != (end == 0 || end == len(firstFrame)) {
			t.Errorf("a stream cut at byte %d gives %v", end, err)
		}
	}
}

func TestAnyFlippedBitIsFound(t *testing.T) {
	for bit := range 8 * len(firstFrame) {
		spoilt := slices.Clone(twoFrames)
		spoilt[bit/8] ^= 1 << (bit % 8)
		if frames, err := readFrames(bytes.NewReader(spoilt)); err == nil || len(frames) > 0 {
			t.Errorf("with bit %d flipped, got %q and %v", bit, frames, err)
		}
	}
}

func TestFramesThatAreNoEventsAreErrors(t *testing.T) {
	for want, frame := range map[string][]byte{
		"Slow down":      fake.AWSException("throttlingException", "Slow down"),
		"It broke":       fake.AWSFrame("", ":message-type", "error", ":error-code", "InternalFailure", ":error-message", "It broke"),
		"unknown type":   fake.AWSFrame("{}"),
		"cannot be read": fake.AWSEvent("chunk", `{"bytes":"?"}`),
		"larger than":    {0x7f, 0, 0, 0},
	} {
		if _, err := readFrames(bytes.NewReader(frame)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A mutation hardly ever keeps a checksum right, so each input is also read as the payload of a sound frame.
func FuzzFramesAreReadOrRefused(f *testing.F) {
	f.Add(twoFrames, "metadata")
	f.Add([]byte(`{"bytes":"e30="}`), "chunk")
	f.Add(fake.AWSException("throttlingException", "Slow down"), "throttlingException")
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		whole, wholeErr := readFrames(bytes.NewReader(data))
		cut, cutErr := readFrames(iotest.OneByteReader(bytes.NewReader(data)))
		if !slices.Equal(whole, cut) || (wholeErr == nil) != (cutErr == nil) {
			t.Fatalf("whole it gives %q and %v, and byte by byte %q and %v", whole, wholeErr, cut, cutErr)
		}
		name = name[:min(len(name), 100)]
		frames, err := readFrames(bytes.NewReader(fake.AWSEvent(name, string(data))))
		if name != "chunk" && !slices.Equal(frames, []string{name + "=" + string(data)}) {
			t.Fatalf("an event comes out as %q and %v", frames, err)
		}
		if _, err := readFrames(bytes.NewReader(fake.AWSFrame(string(data), ":message-type", "exception", ":exception-type", name))); err == nil {
			t.Fatal("an exception is passed over")
		}
	})
}
