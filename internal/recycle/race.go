//go:build race

package recycle

func init() { overwriting = "on" }
