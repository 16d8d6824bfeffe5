package passthrough

import (
	"io"
	"strings"
	"testing"
)

func TestPlayingTimeIsReadFromTheContainer(t *testing.T) {
	const size = 160_000
	zeros := func(n int) string { return strings.Repeat("\x00", n) }
	for _, tt := range []struct {
		name, head, tail string
		want             int
	}{
		{"unknown", "\x1aE\xdf\xa3", "", 10_000},
		{"WAV", "RIFF....WAVEfmt " + zeros(12) + "\x00\x7d\x00\x00", "", 5000},
		{"WAV without a rate", "RIFF", "", 10_000},
		{"WAV with an absurd rate", "RIFF....WAVEfmt " + zeros(12) + "\xff\xff\xff\xff", "", 104},
		{"FLAC", "fLaC" + zeros(14) + "\x03\xe8\x00\xf0\x00\x01\xb5\x80", "", 7000},
		{"Opus", "OggS" + zeros(24) + "OpusHead", "OggS\x00\x04\x00\xf2\x2b" + zeros(5), 60_000},
		{"Vorbis", "OggS" + zeros(24) + "\x01vorbis" + zeros(5) + "\x80\x3e\x00\x00", "OggS\x00\x04\x00\xe2\x04" + zeros(5), 20_000},
		{"MP4", "\x00\x00\x00\x08ftyp\x00\x00\x00\x70moov....mvhd" + zeros(12) + "\x00\x00\x03\xe8\x00\x00\x75\x30", "", 30_000},
		{"MP3 at 32 kbit/s", "\xff\xf3\x48", "", 40_000},
		{"MP3 with a tag and a count", "ID3\x04\x00\x00\x00\x00\x00\x02..\xff\xfb\x94" + zeros(33) + "Xing\x00\x00\x00\x01\x00\x00\x03\xe8", "", 24_000},
	} {
		audio := strings.NewReader(tt.head + zeros(size-len(tt.head)-len(tt.tail)) + tt.tail)
		if got := playingMillis(io.NewSectionReader(audio, 0, size)); got != tt.want {
			t.Errorf("%s: %d ms, want %d", tt.name, got, tt.want)
		}
	}
}
