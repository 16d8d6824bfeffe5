package passthrough

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
)

// Rates in bytes a second. Whatever a header claims, a recording is taken to lie between Opus's least and studio quality.
const leastRate, usualRate, mostRate = 6_000 / 8, 128_000 / 8, 192_000 * 2 * 4

// playingMillis estimates a recording's length from its container, or else from its size.
func playingMillis(audio *io.SectionReader) int {
	size, head := float64(audio.Size()), bytesAt(audio, 0, 512)
	var seconds float64
	switch {
	case bytes.HasPrefix(head, []byte("RIFF")):
		seconds = size / float64(binary.LittleEndian.Uint32(after(head, "fmt ")[12:]))
	case bytes.HasPrefix(head, []byte("fLaC")):
		info := binary.BigEndian.Uint64(head[18:]) // 20 bits of rate, 8 of format, 36 of samples.
		seconds = float64(info&(1<<36-1)) / float64(info>>44)
	case bytes.HasPrefix(head, []byte("OggS")):
		seconds = oggSeconds(audio, head)
	case bytes.HasPrefix(head[4:], []byte("ftyp")):
		seconds = mp4Seconds(audio)
	default:
		seconds = mp3Seconds(audio, head)
	}
	if seconds <= 0 || math.IsNaN(seconds) || math.IsInf(seconds, 0) {
		seconds = size / usualRate
	}
	return max(int(math.Round(1000*min(max(seconds, size/mostRate), size/leastRate))), 1)
}

// oggSeconds reads the count of samples on the last page.
func oggSeconds(audio *io.SectionReader, head []byte) float64 {
	const longestPage, opusRate = 65307, 48_000
	tail := bytesAt(audio, max(audio.Size()-longestPage, 0), longestPage+32)
	last := bytes.LastIndex(tail, []byte("OggS\x00"))
	if last < 0 {
		return 0
	}
	samples := float64(binary.LittleEndian.Uint64(tail[last+6:]))
	if bytes.Contains(head, []byte("OpusHead")) {
		return samples / opusRate
	}
	return samples / float64(binary.LittleEndian.Uint32(after(head, "\x01vorbis")[5:]))
}

// mp4Seconds reads the movie's header, which may lie after the audio.
func mp4Seconds(audio *io.SectionReader) float64 {
	const mostBoxes = 16
	for at, i := int64(0), 0; i < mostBoxes; i++ {
		box := bytesAt(audio, at, 256)
		if string(box[4:8]) != "moov" {
			at += int64(binary.BigEndian.Uint32(box))
			continue
		}
		header := after(box, "mvhd")
		if header[0] == 1 { // This version has times of 64 bits.
			return float64(binary.BigEndian.Uint64(header[24:])) / float64(binary.BigEndian.Uint32(header[20:]))
		}
		return float64(binary.BigEndian.Uint32(header[16:])) / float64(binary.BigEndian.Uint32(header[12:]))
	}
	return 0
}

// mp3Seconds reads the first frame: its count of frames if it has one, and otherwise its bit rate.
func mp3Seconds(audio *io.SectionReader, head []byte) float64 {
	var start int64
	if bytes.HasPrefix(head, []byte("ID3")) {
		start = 10 + (int64(head[6])<<21 | int64(head[7])<<14 | int64(head[8])<<7 | int64(head[9]))
	}
	frame := bytesAt(audio, start, 64)
	if frame[0] != 0xff || frame[1]&0xe6 != 0xe2 { // The sync word, and layer III.
		return 0
	}
	samples, kilobits := 576.0, [16]float64{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}
	version := frame[1] >> 3 & 3
	if version == 3 { // MPEG-1
		samples, kilobits = 1152, [16]float64{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}
	}
	if xing := after(frame, "Xing"); xing[3]&1 == 1 {
		rate := [4]float64{44100, 48000, 32000}[frame[2]>>2&3] / [4]float64{4, 0, 2, 1}[version]
		return float64(binary.BigEndian.Uint32(xing[4:])) * samples / rate
	}
	return float64(audio.Size()-start) * 8 / (1000 * kilobits[frame[2]>>4])
}

// bytesAt reads n bytes, which are zero past the end.
func bytesAt(audio io.ReaderAt, at int64, n int) []byte {
	data := make([]byte, n)
	_, _ = audio.ReadAt(data, at)
	return data
}

// after returns the 32 bytes that follow a mark, which are zero where there are none.
func after(data []byte, mark string) []byte {
	_, rest, _ := bytes.Cut(data, []byte(mark))
	return bytesAt(bytes.NewReader(rest), 0, 32)
}
