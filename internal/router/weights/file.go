package weights

import (
	_ "embed" // For the shipped weights.
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
)

// A weights file is the magic, the version, Parameters, Seen and a CRC-32 of all that, in little-endian order.
const (
	magic   = "drover router\n"
	version = 4
	maxFile = 64 << 20
)

var byteOrder = binary.LittleEndian

//go:embed weights.bin
var shipped []byte

// Shipped returns the weights in the binary, which are decoded when first asked for.
var Shipped = sync.OnceValues(func() (*File, error) { return Decode(shipped) })

// Load reads a weights file, or returns the shipped weights if path is empty.
func Load(path string) (*File, error) {
	if path == "" {
		return Shipped()
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile))
	if err != nil {
		return nil, err
	}
	f, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Encode returns the file's bytes.
func (f *File) Encode() []byte {
	data := append([]byte(magic), version)
	if f.Version3 {
		data[len(magic)] = 3
	}
	data, _ = binary.Append(data, byteOrder, &f.Parameters) // Values of a fixed size cannot fail.
	data, _ = binary.Append(data, byteOrder, f.Seen)
	return byteOrder.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// Decode reads what Encode wrote.
func Decode(data []byte) (*File, error) {
	const header = len(magic) + 1
	end := len(data) - crc32.Size
	switch {
	case end < header || !strings.HasPrefix(string(data[:header]), magic):
		return nil, errors.New("not a weights file; `gateway router train` writes one")
	case data[header-1] != version && data[header-1] != 3:
		return nil, fmt.Errorf("the weights are of version %d and this gateway reads versions 3 to %d; train them again", data[header-1], version)
	}
	f := &File{Version3: data[header-1] == 3}
	size, err := binary.Decode(data[header:end], byteOrder, &f.Parameters)
	if err != nil || crc32.ChecksumIEEE(data[:end]) != byteOrder.Uint32(data[end:]) || slices.ContainsFunc(f.Forest[:], outOfShape) {
		return nil, errors.New("the weights are cut short or damaged")
	}
	f.Seen = make([]uint32, (end-header-size)/4)
	_, err = binary.Decode(data[header+size:end], byteOrder, f.Seen)
	return f, err
}

func outOfShape(t Tree) bool { return slices.Max(t.Places[:]) >= ShapeSize }
