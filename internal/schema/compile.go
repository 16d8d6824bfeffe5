package schema

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"drover/internal/rawjson"
)

const (
	maxSchemaBytes = 256 << 10
	// maxSubschemas bounds compiling, whose time grows with their square.
	maxSubschemas = 4096
	// maxWork bounds compiling a schema of the owner's.
	maxWork = 4e9

	// These estimate a compiled schema's memory.
	bytesPerSubschema, bytesPerInstruction, bytesPerSourceByte, bytesPerPathByte = 1024, 64, 8, 4

	location = "schema:///root"
)

// compiled is a schema that is ready for use.
type compiled struct {
	root *jsonschema.Schema
	// bytes estimates its memory, and instructions is the size of its patterns.
	bytes, instructions int
	// mu lets one check at a time run, since the subschemas all report to one meter.
	mu    sync.Mutex
	meter meter
	// givenUp is the hash of the last value that took too many steps, if one has.
	givenUp *[sha256.Size]byte
}

// measure says what compiling a schema takes, or why that is too much for anyone.
func measure(schema rawjson.Value) (*shape, error) {
	if len(schema.Raw()) > maxSchemaBytes || countSubschemas(schema) > maxSubschemas {
		return nil, fmt.Errorf("it has more than %d bytes or %d subschemas", maxSchemaBytes, maxSubschemas)
	}
	s := shapeOf(schema)
	if s.work() > maxWork {
		return nil, errors.New("its names, depth and references take too much work to compile")
	}
	return s, nil
}

func compile(schema rawjson.Value, s *shape) (c *compiled, err error) {
	document, bad := native(schema)
	if bad != nil {
		return nil, bad
	}
	defer func() {
		if recover() != nil {
			c, err = nil, errors.New("it cannot be compiled")
		}
	}()
	c = &compiled{meter: meter{patterns: map[string]*pattern{}}}
	c.meter.reset(context.Background(), maxSteps, time.Now().Add(time.Minute))
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(nil)
	compiler.UseRegexpEngine(c.meter.compilePattern)
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	if c.root, err = compiler.Compile(location); err != nil {
		return nil, compileFault(err)
	}
	seen := map[*jsonschema.Schema]bool{}
	if err := c.meter.attach(c.root, seen); err != nil {
		return nil, err
	}
	c.instructions = c.meter.instructions
	c.bytes = len(seen)*bytesPerSubschema + c.instructions*bytesPerInstruction + len(schema.Raw())*bytesPerSourceByte + s.pathBytes*bytesPerPathByte
	return c, nil
}

func compileFault(err error) error {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return describe(invalid.Err)
	}
	if _, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return errors.New("it refers to another document, and none is ever fetched")
	}
	return errors.New(shorten(strings.ReplaceAll(err.Error(), location, ""), maxCause))
}

// countSubschemas counts the values that might be one.
func countSubschemas(v rawjson.Value) (n int) {
	if v.Kind() == rawjson.Object || v.Kind() == rawjson.Bool {
		n++
	}
	for _, member := range v.Members() {
		n += countSubschemas(member)
	}
	for _, item := range v.Items() {
		n += countSubschemas(item)
	}
	return n
}

// check returns the steps that it took, which may be a few more than most.
func (c *compiled) check(ctx context.Context, value rawjson.Value, most int, deadline time.Time) (steps int, err error) {
	if value.Count() > maxValues {
		return 0, ErrTooCostly
	}
	instance, bad := native(value)
	if bad != nil {
		return 0, bad
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.givenUp != nil && *c.givenUp == sha256.Sum256(value.Raw()) {
		return 0, ErrTooCostly
	}
	c.meter.reset(ctx, most, deadline)
	// Each fault carries a copy of its place.
	c.meter.weight = 1 + depthOf(value)/levelsPerStep
	defer func() {
		steps, c.meter.ctx = c.meter.steps, nil
		if recover() != nil { // The meter has no other way to stop the library.
			err = ErrTooCostly
		}
		if steps > max(most, stepsFor(value)) {
			c.givenUp = new(sha256.Sum256(value.Raw()))
		}
	}()
	if err := c.root.Validate(instance); err != nil {
		return 0, describe(err)
	}
	return 0, nil
}

func depthOf(v rawjson.Value) (depth int) {
	for _, member := range v.Members() {
		depth = max(depth, 1+depthOf(member))
	}
	for _, item := range v.Items() {
		depth = max(depth, 1+depthOf(item))
	}
	return depth
}
