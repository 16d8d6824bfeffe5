package learned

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

// A weights file is the magic, the version, Weights, Seen and a CRC-32 of all that, in little-endian order.
const (
	magic   = "drover router\n"
	version = 3
	maxFile = 64 << 20
)

var order = binary.LittleEndian

//go:embed weights.bin
var shipped []byte

// Shipped returns the model in the binary, which is decoded when first asked for.
var Shipped = sync.OnceValues(func() (*Model, error) { return Decode(shipped) })

// Load reads a weights file, or returns the shipped model if path is empty.
func Load(path string) (*Model, error) {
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
	m, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Encode returns the model as a weights file.
func (m *Model) Encode() []byte {
	data := append([]byte(magic), version)
	data, _ = binary.Append(data, order, &m.Weights) // Values of a fixed size cannot fail.
	data, _ = binary.Append(data, order, m.Seen)
	return order.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// Decode reads what Encode wrote.
func Decode(data []byte) (*Model, error) {
	const header = len(magic) + 1
	end := len(data) - crc32.Size
	switch {
	case end < header || !strings.HasPrefix(string(data[:header]), magic):
		return nil, errors.New("not a weights file; `gateway router train` writes one")
	case data[header-1] != version:
		return nil, fmt.Errorf("the weights are of version %d and this gateway reads version %d; train them again", data[header-1], version)
	}
	m := new(Model)
	size, err := binary.Decode(data[header:end], order, &m.Weights)
	if err != nil || crc32.ChecksumIEEE(data[:end]) != order.Uint32(data[end:]) || slices.ContainsFunc(m.Forest[:], outOfShape) {
		return nil, errors.New("the weights are cut short or damaged")
	}
	m.Seen = make([]uint32, (end-header-size)/4)
	_, err = binary.Decode(data[header+size:end], order, m.Seen)
	return m, err
}

func outOfShape(t Tree) bool { return slices.Max(t.Places[:]) >= ShapeSize }
