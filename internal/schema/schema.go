// Package schema checks JSON against JSON Schemas that anybody may have written.
// It fetches nothing, and bounds the work of compiling and of checking.
package schema

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"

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
	compiled *otter.Cache[cacheKey, *compiled]
}

// cacheKey keeps the clients' keys apart, since checks against one compiled schema wait for each other.
type cacheKey struct {
	// client is empty for the owner's schemas.
	client string
	schema [sha256.Size]byte
}

// NewChecker returns a Checker, which is safe for concurrent use.
func NewChecker() *Checker {
	return &Checker{otter.Must(&otter.Options[cacheKey, *compiled]{
		MaximumWeight: cacheBytes,
		Weigher: func(_ cacheKey, c *compiled) uint32 {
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
	ready := c.prepare("", schema, func(int64) bool { return true })
	if ready == nil {
		return nil
	}
	_, err := ready.check(context.Background(), value, maxSteps, time.Now().Add(maxTime))
	return err
}

// prepare returns a schema compiled, or nil. It asks before it does new work, and remembers a schema that cannot be compiled.
func (c *Checker) prepare(client string, schema rawjson.Value, affords func(work int64) bool) *compiled {
	key := cacheKey{client, sha256.Sum256(schema.Raw())}
	if ready, known := c.compiled.GetIfPresent(key); known {
		return ready
	}
	s, err := measure(schema)
	if err != nil {
		c.compiled.Set(key, nil)
		return nil
	}
	if !affords(s.work()) {
		return nil
	}
	// Requests that bring one schema at once share its compiling. The loader has no error to return.
	ready, _ := c.compiled.Get(context.Background(), key, otter.LoaderFunc[cacheKey, *compiled](func(context.Context, cacheKey) (*compiled, error) {
		ready, _ := compile(schema, s) // The failure is kept too, as nil.
		return ready, nil
	}))
	return ready
}

// Validate says why a schema would check nothing.
func Validate(schema rawjson.Value) error {
	s, err := measure(schema)
	if err == nil {
		_, err = compile(schema, s)
	}
	return err
}
