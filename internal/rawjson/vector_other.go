//go:build !amd64

package rawjson

func vectorSpecial(data []byte, i int) int { return nextSpecial(data, i) }
