package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
)

// maxFileBytes bounds a file that holds a value.
const maxFileBytes = 1 << 20

// Files has the digest of each file that a configuration took a secret or a certificate from.
type Files map[string][sha256.Size]byte

// Now returns the digests of the same files as they are now. One that cannot be read counts as empty.
func (f Files) Now() Files {
	now := Files{}
	for path := range maps.Keys(f) {
		_, _ = now.read(path) // Building the configuration again names the cause.
	}
	return now
}

func (f Files) read(path string) (data []byte, err error) {
	defer func() { f[path] = sha256.Sum256(data) }()
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s is not a plain file of at most 1 MiB", path)
	}
	return os.ReadFile(path)
}

// fileText expands ${file:PATH}.
func (n *node) fileText(path string) string {
	data, err := n.doc.files.read(strings.TrimSpace(path))
	if err == nil {
		data, err = asUTF8(data)
	}
	text := strings.TrimSpace(string(data))
	if err == nil && text == "" { // As it is for a moment while it is being rewritten.
		err = errors.New(path + " is empty")
	}
	if err != nil {
		n.fail("cannot be read from its file: %v", err)
	}
	return text
}
