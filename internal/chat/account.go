package chat

import (
	"crypto/sha256"
	"encoding/binary"
)

// ProviderAccount is one key at one provider. What a provider stores, only that account may be able to read.
type ProviderAccount struct {
	Provider string
	// Key is a digest of the key, which stays the same when a pool is reordered.
	Key int64
}

// AccountOf names the account of a provider's key.
func AccountOf(provider, apiKey string) ProviderAccount {
	sum := sha256.Sum256([]byte(apiKey))
	return ProviderAccount{Provider: provider, Key: int64(binary.BigEndian.Uint64(sum[:]) >> 1)}
}

// Holders says which providers' accounts hold parts of a conversation.
type Holders struct {
	// Needed holds what the request refers to and does not carry. It is zero if there is no such thing, or nobody knows where.
	Needed ProviderAccount
	// Items gives, by their ids, the accounts that wrote items which the request does carry.
	Items map[string]ProviderAccount
}
