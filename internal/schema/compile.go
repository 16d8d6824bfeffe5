package schema

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"drover/internal/rawjson"
)

const (
	maxSchemaBytes = 256 << 10
	// maxSubschemas bounds compiling, whose time grows with their square.
	maxSubschemas = 4096

	// These estimate a compiled schema's memory.
	bytesPerSubschema, bytesPerInstruction, bytesPerSourceByte = 1024, 64, 8

	location = "schema:///root"
)

// compiled is a schema that is ready for use.
type compiled struct {
	root  *jsonschema.Schema
	bytes int
	// mu lets one check at a time run, since the subschemas all report to one meter.
	mu    sync.Mutex
	meter meter
}

func compile(schema rawjson.Value) (c *compiled, err error) {
	if len(schema.Raw()) > maxSchemaBytes || countSubschemas(schema) > maxSubschemas {
		return nil, fmt.Errorf("it has more than %d bytes or %d subschemas", maxSchemaBytes, maxSubschemas)
	}
	document, bad := native(schema)
	if bad != nil {
		return nil, bad
	}
	defer func() {
		if recover() != nil {
			c, err = nil, errors.New("it cannot be compiled")
		}
	}()
	c = &compiled{}
	c.meter.reset()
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
	c.bytes = len(seen)*bytesPerSubschema + c.meter.instructions*bytesPerInstruction + len(schema.Raw())*bytesPerSourceByte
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

func (c *compiled) check(value rawjson.Value) (err error) {
	instance, bad := native(value)
	if bad != nil {
		return bad
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func() {
		if recover() != nil { // The meter has no other way to stop the library.
			err = ErrTooCostly
		}
	}()
	c.meter.reset()
	if err := c.root.Validate(instance); err != nil {
		return describe(err)
	}
	return nil
}
