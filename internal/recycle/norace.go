//go:build !race

package recycle

func overwrite([]byte) {}
