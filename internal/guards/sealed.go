package guards

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"encoding/json"

	"drover/internal/chat"
)

// sealVersion is the first byte of a sealed form.
const sealVersion = 1

// sealedTurn is what a later request needs of a turn that only the gateway remembers.
type sealedTurn struct {
	Fingerprint string
	Values      []*masked
}

// Fingerprint differs between keys, secrets and sets of guards. It is empty for a nil s.
func (s *Screen) Fingerprint() string {
	if s == nil {
		return ""
	}
	texts := []string{"fingerprint"}
	for _, g := range s.guards {
		texts = append(texts, g.Name, string(g.Action))
	}
	return hex.EncodeToString(s.placeholders.secret.Sum(texts...)[:8])
}

func (s *Screen) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(s.placeholders.secret.Sum("turns")) // A sum has the length of a key.
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// Seal encrypts the values of the placeholders in some parts, for this client key alone.
// It leaves out the first so many that were masked, which the client sends itself.
func (s *Screen) Seal(parts []chat.Part, fromClient int) []byte {
	turn, taken := sealedTurn{Fingerprint: s.Fingerprint()}, map[*masked]bool{}
	for i := range parts {
		for _, m := range s.placeholders.in(parts[i].Text) {
			if m.number >= fromClient && !taken[m] {
				turn.Values, taken[m] = append(turn.Values, m), true
			}
		}
	}
	plain, _ := json.Marshal(turn) // Strings always encode.
	return s.cipher().Seal([]byte{sealVersion}, nil, plain, nil)
}

// Unseal takes in sealed values, and reports whether the same guards sealed them.
func (s *Screen) Unseal(sealed []byte) bool {
	if len(sealed) == 0 || sealed[0] != sealVersion {
		return false
	}
	var turn sealedTurn
	plain, err := s.cipher().Open(nil, nil, sealed[1:], nil)
	if err != nil || json.Unmarshal(plain, &turn) != nil {
		return false
	}
	for _, m := range turn.Values {
		s.placeholders.add(m)
	}
	return turn.Fingerprint == s.Fingerprint()
}
