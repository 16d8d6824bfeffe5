// Package schema checks JSON against JSON Schemas that anybody may have written.
// It fetches nothing, and bounds the work of compiling and of checking.
package schema

import (
	"crypto/sha256"
	"errors"

	"github.com/maypok86/otter/v2"

	"drover/internal/rawjson"
)

// cacheBytes bounds the estimated memory of the compiled schemas.
const cacheBytes = 64 << 20

// ErrTooCostly says that a check was given up.
var ErrTooCostly = errors.New("the value takes too much work to check against its schema")

// Checker checks values, and keeps the schemas that it has compiled.
type Checker struct {
	// compiled holds nil for a schema that does not compile.
	compiled *otter.Cache[[sha256.Size]byte, *compiled]
}

// NewChecker returns a Checker, which is safe for concurrent use.
func NewChecker() *Checker {
	return &Checker{otter.Must(&otter.Options[[sha256.Size]byte, *compiled]{
		MaximumWeight: cacheBytes,
		Weigher: func(_ [sha256.Size]byte, c *compiled) uint32 {
			if c == nil {
				return bytesPerSubschema
			}
			return uint32(c.bytes)
		},
	})}
}

// Check returns a short error, fit to show a model, if value breaks the schema.
// A schema that does not compile, or takes too much work, checks nothing.
func (c *Checker) Check(schema, value rawjson.Value) error {
	if err := c.Require(schema, value); !errors.Is(err, ErrTooCostly) {
		return err
	}
	return nil
}

// Require is Check for a value that is about to be acted on: where Check gives up, it returns ErrTooCostly.
func (c *Checker) Require(schema, value rawjson.Value) error {
	key := sha256.Sum256(schema.Raw())
	ready, known := c.compiled.GetIfPresent(key)
	if !known {
		ready, _ = compile(schema) // The failure is kept too, as nil.
		c.compiled.Set(key, ready)
	}
	if ready == nil {
		return nil
	}
	return ready.check(value)
}

// Validate says why a schema would check nothing.
func Validate(schema rawjson.Value) error {
	_, err := compile(schema)
	return err
}
