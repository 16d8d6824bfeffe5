// Package rawjson reads JSON without copying it. One validating pass indexes a
// document, and its values stay slices of the original bytes. That keeps key
// order, big integers and unknown fields, and makes long histories cheap.
package rawjson

import (
	"fmt"
	"math"
)

const (
	// MaxDepth is the deepest nesting that a document may have.
	MaxDepth = 256
	// MaxValues bounds a document's index.
	MaxValues = 1 << 23
	// BytesPerValue is what the index takes for each key and value.
	BytesPerValue = 12
)

// SyntaxError says why and where a text is not acceptable JSON.
type SyntaxError struct {
	Offset int
	Cause  string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s at byte %d", e.Cause, e.Offset) }

// node is one key or value. Nodes lie in document order, so a container's
// children are the nodes between it and its next.
type node struct {
	start, end uint32
	// link packs the next node's place, the disguised bit and the kind, since an index can outweigh its text.
	link uint32
}

const (
	// disguised marks a key with escapes or more than ASCII, whose length says nothing of its name.
	disguised = 1 << 7
	nextShift = 8
)

func (n *node) next() uint32 { return n.link >> nextShift }

func (n *node) kind() Kind { return Kind(n.link & (disguised - 1)) }

// mayBe rules out most keys without a look at their bytes.
func (n *node) mayBe(name string) bool {
	return int(n.end-n.start) == len(name)+len(`""`) || n.link&disguised != 0
}

// Document is a reusable index. Parsing again invalidates its earlier values.
type Document struct {
	data  []byte
	nodes []node
	// allows is ParseIf's, while it runs.
	allows func(values int) bool
	// forgets drops each item from the index once it has been checked.
	forgets bool
}

// Parse validates and indexes data, which must not change while values are in use.
func Parse(data []byte) (Value, error) {
	d := &Document{nodes: make([]node, 0, min(len(data)/16+8, 4096))}
	return d.Parse(data)
}

// KindOf validates data without keeping an index, and returns its kind, which is Absent if it is not JSON.
func KindOf(data []byte) Kind {
	d := Document{nodes: make([]node, 0, 8), forgets: true}
	v, _ := d.Parse(data) // A fault gives an absent value.
	return v.Kind()
}

// MustParse parses JSON that the program itself wrote.
func MustParse(text string) Value {
	v, err := Parse([]byte(text))
	if err != nil {
		panic(fmt.Sprintf("rawjson: %v in %.80s", err, text))
	}
	return v
}

// Parse is like the function Parse, but reuses d's memory.
func (d *Document) Parse(data []byte) (Value, error) {
	d.data, d.nodes = data, d.nodes[:0]
	if len(data) > math.MaxInt32 {
		return Value{}, &SyntaxError{0, "document over 2 GiB"}
	}
	end, err := d.value(skipSpace(data, 0), 0)
	if err != nil {
		return Value{}, err
	}
	end = skipSpace(data, end)
	if end < len(data) {
		return Value{}, &SyntaxError{end, "text after the end of the JSON value"}
	}
	return Value{doc: d}, nil
}

// ParseIf is Parse, but asks before it allocates a large index, and fails if that is not allowed.
func (d *Document) ParseIf(data []byte, allows func(values int) bool) (Value, error) {
	d.allows = allows
	defer func() { d.allows = nil }()
	return d.Parse(data)
}

var kindByStart = [256]Kind{
	'"': String, '{': Object, '[': Array, 't': Bool, 'f': Bool, 'n': Null, '-': Number,
	'0': Number, '1': Number, '2': Number, '3': Number, '4': Number, '5': Number, '6': Number, '7': Number, '8': Number, '9': Number,
}

// value indexes the value that starts at i, and returns where it ends.
func (d *Document) value(i, depth int) (end int, err *SyntaxError) {
	data, self := d.data, len(d.nodes)
	if self == cap(d.nodes) {
		if err = d.grow(i); err != nil {
			return 0, err
		}
	}
	kind := kindByStart[byteAt(data, i)]
	d.nodes = append(d.nodes, node{start: uint32(i)})
	switch kind {
	case String:
		end, err = scanString(data, i)
	case Object, Array:
		end, err = d.container(i, depth+1)
	case Number:
		end, err = scanNumber(data, i)
	default:
		end, err = scanWord(data, i)
	}
	d.nodes[self].end, d.nodes[self].link = uint32(end), uint32(len(d.nodes))<<nextShift|uint32(kind)
	return end, err
}

func (d *Document) container(i, depth int) (end int, err *SyntaxError) {
	if depth > MaxDepth {
		return 0, &SyntaxError{i, fmt.Sprintf("nesting deeper than %d", MaxDepth)}
	}
	data, first := d.data, len(d.nodes)
	closer := data[i] + 2 // In ASCII, ] and } each come two after their opener.
	i = skipSpace(data, i+1)
	if byteAt(data, i) == closer {
		return i + 1, nil
	}
	for {
		if closer == '}' {
			if i, err = d.key(i); err != nil {
				return 0, err
			}
		}
		if i, err = d.value(i, depth); err != nil {
			return 0, err
		}
		if d.forgets {
			d.nodes = d.nodes[:first]
		}
		i = skipSpace(data, i)
		switch byteAt(data, i) {
		case ',':
			i = skipSpace(data, i+1)
		case closer:
			return i + 1, nil
		default:
			return 0, expected(data, i, "a comma or "+string(rune(closer)))
		}
	}
}

// key indexes a member's name, and returns where its value starts.
func (d *Document) key(i int) (int, *SyntaxError) {
	data := d.data
	if byteAt(data, i) != '"' {
		return 0, expected(data, i, "a quoted key")
	}
	end := skipPlainASCII(data, i+1) + 1
	link := uint32(len(d.nodes)+1)<<nextShift | uint32(String)
	if byteAt(data, end-1) != '"' {
		link |= disguised
		var err *SyntaxError
		if end, err = scanString(data, i); err != nil {
			return 0, err
		}
	}
	if len(d.nodes) == cap(d.nodes) {
		if err := d.grow(i); err != nil {
			return 0, err
		}
	}
	d.nodes = append(d.nodes, node{uint32(i), uint32(end), link})
	end = skipSpace(data, end)
	if byteAt(data, end) != ':' {
		return 0, expected(data, end, "a colon")
	}
	return skipSpace(data, end+1), nil
}

func expected(data []byte, i int, what string) *SyntaxError {
	if i >= len(data) {
		return &SyntaxError{len(data), "expected " + what + ", but the text ends"}
	}
	return &SyntaxError{i, fmt.Sprintf("expected %s, found %q", what, data[i:i+1])}
}
