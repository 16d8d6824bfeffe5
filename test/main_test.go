// Package test checks the built binary, as its users meet it.
package test

import (
	"testing"

	"drover/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
