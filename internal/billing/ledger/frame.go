package ledger

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"drover/internal/billing"
)

// A frame is one record in the spool:
//
//	mark     4 bytes, the last of which is the format's version
//	size     uint32, little-endian, of the body
//	checksum uint32, CRC-32C of the body
//	body     varints: Unix time, status, the counts, the sizes of the id and the labels;
//	         then the id, the labels and the record's JSON
//
// The body repeats what the database needs beside the JSON, which is so never
// decoded whole. UTF-8 has no byte 0xFF, so a client's text cannot pose as a mark.
const (
	frameMark  = "\xffDL\x01"
	headerSize = len(frameMark) + 8
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// entry is a decoded frame.
type entry struct {
	id, labels, json string
	time, status     int64
	counts           counts
}

// encoder makes frames, and reuses its memory.
type encoder struct {
	json          recordWriter
	labels, frame []byte
}

// encode returns the frame of a record that is summed under these tags. It is valid until the next call.
func (e *encoder) encode(r *billing.Record, tags []string) []byte {
	e.json.Reset()
	e.json.record(r)
	e.labels = appendLabels(e.labels[:0], r, tags)

	f := append(append(e.frame[:0], frameMark...), make([]byte, 8)...)
	f = binary.AppendVarint(f, r.Time.Unix())
	f = binary.AppendVarint(f, int64(r.Status))
	for _, n := range countsOf(r) {
		f = binary.AppendVarint(f, n)
	}
	f = binary.AppendVarint(f, int64(len(r.ID)))
	f = binary.AppendVarint(f, int64(len(e.labels)))
	f = append(append(append(f, r.ID...), e.labels...), e.json.Bytes()...)

	body := f[headerSize:]
	binary.LittleEndian.PutUint32(f[len(frameMark):], uint32(len(body)))
	binary.LittleEndian.PutUint32(f[len(frameMark)+4:], crc32.Checksum(body, castagnoli))
	e.frame = f
	return f
}

// decodeFrames appends every sound frame in data to entries. It reports damage
// for anything unreadable but a last frame that was cut short, as a crash leaves.
func decodeFrames(entries []entry, data []byte) (_ []entry, damaged bool) {
	for len(data) >= headerSize {
		size := int64(binary.LittleEndian.Uint32(data[len(frameMark):]))
		checksum := binary.LittleEndian.Uint32(data[len(frameMark)+4:])
		rest := data[headerSize:]
		marked, whole := bytes.HasPrefix(data, []byte(frameMark)), size <= int64(len(rest))
		if marked && whole && size > 0 && crc32.Checksum(rest[:size], castagnoli) == checksum {
			entries, data = append(entries, decodeBody(rest[:size])), rest[size:]
			continue
		}
		next := bytes.Index(data[1:], []byte(frameMark))
		if next < 0 {
			return entries, damaged || whole || !marked
		}
		data, damaged = data[1+next:], true
	}
	return entries, damaged
}

func decodeBody(body []byte) (e entry) {
	next := func() int64 {
		n, size := binary.Varint(body)
		body = body[size:]
		return n
	}
	e.time, e.status = next(), next()
	for i := range e.counts {
		e.counts[i] = next()
	}
	idEnd := next()
	labelsEnd := idEnd + next()
	text := string(body)
	e.id, e.labels, e.json = text[:idEnd], text[idEnd:labelsEnd], text[labelsEnd:]
	return e
}
