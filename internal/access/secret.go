package access

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// AdminKeyFile is the name of the file in data_dir that AdminKey keeps.
const AdminKeyFile = "admin_key"

// The prefixes let people and secret scanners tell what a secret is for.
const (
	clientPrefix = "sk-drover-"
	adminPrefix  = "sk-drover-admin-"
)

// newSecret holds at least 128 random bits, which is why a fast hash can guard it.
func newSecret(prefix string) string { return prefix + strings.ToLower(rand.Text()) }

// AdminKey returns the admin key that is kept in dataDir, and makes it the
// first time. The caller has the directory's lock.
func AdminKey(dataDir string) (secret string, created bool, err error) {
	path := filepath.Join(dataDir, AdminKeyFile)
	kept, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", false, fmt.Errorf("read the admin key: %w", err)
	}
	// A crash can leave the file empty, and an empty key would admit anyone.
	if secret = strings.TrimSpace(string(kept)); secret != "" {
		return secret, false, nil
	}
	secret = newSecret(adminPrefix)
	if err := os.WriteFile(path, []byte(secret+"\n"), 0o600); err != nil {
		return "", false, fmt.Errorf("keep the admin key: %w", err)
	}
	return secret, true, nil
}
