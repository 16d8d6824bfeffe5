package rawjson

import (
	"bytes"
	"iter"
	"math"
	"strconv"
)

// Kind is the type of a JSON value.
type Kind uint8

// The kinds of value. Absent is the kind of a member that is not there.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

var kindNames = [...]string{"nothing", "null", "a boolean", "a number", "a string", "an array", "an object"}

// String names the kind as an error message would.
func (k Kind) String() string { return kindNames[k] }

// Value is a place in a parsed document. The zero Value is absent. Every method
// accepts every kind and answers with a zero value, so look-ups can be chained.
type Value struct {
	doc *Document
	at  uint32
}

// Kind returns v's type.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Absent
	}
	return v.doc.nodes[v.at].kind()
}

// Exists reports whether v is there at all, if only as null.
func (v Value) Exists() bool { return v.doc != nil }

// IsSet reports whether v is there and not null.
func (v Value) IsSet() bool { return v.Kind() > Null }

// Raw returns v's own bytes.
func (v Value) Raw() []byte {
	if v.doc == nil {
		return nil
	}
	n := v.doc.nodes[v.at]
	return v.doc.data[n.start:n.end:n.end]
}

// Offset returns where v's bytes start in its document. v must exist.
func (v Value) Offset() int { return int(v.doc.nodes[v.at].start) }

// Clone returns a copy of v that outlives its document.
func (v Value) Clone() Value {
	if v.doc == nil {
		return v
	}
	root := v.doc.nodes[v.at]
	nodes := make([]node, root.next()-v.at)
	for i, n := range v.doc.nodes[v.at:root.next()] {
		nodes[i] = node{n.start - root.start, n.end - root.start, n.link - v.at<<nextShift}
	}
	return Value{doc: &Document{data: bytes.Clone(v.Raw()), nodes: nodes}}
}

// Get returns an object's first member of that name.
func (v Value) Get(name string) Value {
	if v.Kind() != Object {
		return Value{}
	}
	nodes := v.doc.nodes[:v.doc.nodes[v.at].next()]
	for at := int(v.at) + 1; at < len(nodes); at = int(nodes[at+1].next()) {
		if key := &nodes[at]; key.mayBe(name) && v.doc.text(key).Is(name) {
			return Value{v.doc, uint32(at + 1)}
		}
	}
	return Value{}
}

// GetOnly is Get for a name in lower-case ASCII. It also returns the first
// other key that some parsers would take for it: a repeat, or the name in another case.
func (v Value) GetOnly(name string) (member Value, rival Text) {
	if v.Kind() != Object {
		return Value{}, nil
	}
	nodes := v.doc.nodes[:v.doc.nodes[v.at].next()]
	for at := int(v.at) + 1; at < len(nodes); at = int(nodes[at+1].next()) {
		if !nodes[at].mayBe(name) {
			continue
		}
		switch key := v.doc.text(&nodes[at]); {
		case !member.Exists() && key.Is(name):
			member = Value{v.doc, uint32(at + 1)}
		case key.isFold(name):
			return member, key
		}
	}
	return member, nil
}

func (d *Document) text(n *node) Text { return d.data[n.start+1 : n.end-1 : n.end-1] }

// Mentions reports whether a key at any depth of v may be one of the names, which must be ASCII. A string
// that spells one counts too. It passes over the index once, and so can spare a walk that would find nothing.
func (v Value) Mentions(names ...string) bool {
	if v.doc == nil {
		return false
	}
	var lengths uint64
	for _, name := range names {
		lengths |= 1 << ((len(name) + len(`""`)) % 64)
	}
	nodes := v.doc.nodes[v.at:v.doc.nodes[v.at].next()]
	for i := range nodes {
		n := &nodes[i]
		if lengths>>((n.end-n.start)%64)&1 == 0 && n.link&disguised == 0 || n.kind() != String {
			continue
		}
		for _, name := range names {
			if n.mayBe(name) && v.doc.text(n).Is(name) {
				return true
			}
		}
	}
	return false
}

// Or returns v if it is set, and otherwise other.
func (v Value) Or(other Value) Value {
	if v.IsSet() {
		return v
	}
	return other
}

// Members yields an object's keys and values in order.
func (v Value) Members() iter.Seq2[Text, Value] {
	return func(yield func(Text, Value) bool) {
		if v.Kind() != Object {
			return
		}
		nodes := v.doc.nodes
		for at := v.at + 1; at < nodes[v.at].next(); at = nodes[at+1].next() {
			if !yield(v.doc.text(&nodes[at]), Value{v.doc, at + 1}) {
				return
			}
		}
	}
}

// Items yields an array's elements in order.
func (v Value) Items() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		if v.Kind() != Array {
			return
		}
		nodes := v.doc.nodes
		for i, at := 0, v.at+1; at < nodes[v.at].next(); i, at = i+1, nodes[at].next() {
			if !yield(i, Value{v.doc, at}) {
				return
			}
		}
	}
}

// Index returns an array's element i.
func (v Value) Index(i int) Value {
	for at, item := range v.Items() {
		if at == i {
			return item
		}
	}
	return Value{}
}

// Len counts an array's elements.
func (v Value) Len() (n int) {
	for range v.Items() {
		n++
	}
	return n
}

// Count returns the number of keys and values in v, itself included.
func (v Value) Count() int {
	if v.doc == nil {
		return 0
	}
	return int(v.doc.nodes[v.at].next() - v.at)
}

// Text returns a string's contents, still escaped and not copied.
func (v Value) Text() Text {
	if v.Kind() != String {
		return nil
	}
	return v.doc.text(&v.doc.nodes[v.at])
}

// String returns a decoded copy of a string's contents.
func (v Value) String() string { return v.Text().String() }

// Is reports whether v is the string s.
func (v Value) Is(s string) bool { return v.Kind() == String && v.Text().Is(s) }

// Bool reports whether v is true.
func (v Value) Bool() bool { return v.Kind() == Bool && v.Raw()[0] == 't' }

// Float returns a number's nearest float64.
func (v Value) Float() float64 {
	if v.Kind() != Number {
		return 0
	}
	f, _ := strconv.ParseFloat(string(v.Raw()), 64) // Out of range gives an infinity, which is nearest.
	return f
}

// Int returns a number's whole part, held within 32 bits so that sums and
// products of counts from outside cannot overflow.
func (v Value) Int() int {
	if raw := v.Raw(); len(raw) == 1 { // Every event of a stream has an index, and only a digit is this short.
		return int(raw[0] - '0')
	}
	return int(max(math.MinInt32, min(v.Float(), math.MaxInt32)))
}

// MarshalJSON lets a Value sit in a struct that encoding/json writes.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.doc == nil {
		return []byte("null"), nil
	}
	return v.Raw(), nil
}

// UnmarshalJSON lets a Value sit in a struct that encoding/json reads.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	*v, err = Parse(bytes.Clone(data))
	return err
}
