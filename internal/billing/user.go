package billing

import (
	"crypto/sha256"
	"encoding/hex"
)

// UserDigest stands for an end user where the name must not be kept.
func UserDigest(user string) string {
	sum := sha256.Sum256([]byte(user))
	return hex.EncodeToString(sum[:])
}
