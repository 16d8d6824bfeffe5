package detect

import (
	"bytes"
	"encoding/base64"
)

const (
	pemDashes     = "-----"
	maxPEMLabel   = 40
	maxPEMHeaders = 256      // Proc-Type and DEK-Info, or PGP's Version and Comment
	maxPEMBody    = 64 << 10 // a PGP key with its subkeys
)

// privateKeys finds PEM blocks, with whatever stands between their lines, such as line numbers or quotes.
func (s *scan) privateKeys() {
	for i := 0; ; {
		n := bytes.Index(s.text[i:], []byte(pemDashes+"BEGIN "))
		if n < 0 {
			return
		}
		start := i + n
		i = s.skip(start+len(pemDashes), alnum|blank, maxPEMLabel)
		if !bytes.Contains(s.text[start:i], []byte("PRIVATE KEY")) || !hasPrefix(s.text[i:], pemDashes) {
			continue
		}
		if end := s.pemEnd(i + len(pemDashes)); end > 0 {
			i = s.add(Secrets, start, end)
		}
	}
}

// encodedPrivateKey finds a PEM block in base64, as Kubernetes keeps it.
func (s *scan) encodedPrivateKey(start int) {
	var header [48]byte
	end, size := s.runEnd(start, base64Alphabet), base64.StdEncoding.EncodedLen(len(header))
	if end-start < size {
		return
	}
	if _, err := base64.StdEncoding.Decode(header[:], s.text[start:start+size]); err == nil && bytes.Contains(header[:], []byte("PRIVATE KEY")) {
		s.add(Secrets, start, end)
	}
}

// pemEnd returns the end of the block, or of its last line if it was cut short, or 0 if it holds no key.
func (s *scan) pemEnd(body int) int {
	limit := min(body+maxPEMBody, len(s.text))
	if n := bytes.Index(s.text[body:limit], []byte(pemDashes)); n >= 0 {
		limit = body + n
	}
	end := 0
	for i := body; i < limit && i < max(body+maxPEMHeaders, end)+maxPEMLabel; i++ {
		line := i
		if i = s.runEnd(i, base64Alphabet); i-line >= longWord && (i-line >= 2*longWord || looksRandom(s.text[line:i])) {
			end = i
		}
	}
	if end > 0 && hasPrefix(s.text[limit:], pemDashes+"END ") && limit-end < maxPEMHeaders {
		return s.skip(s.skip(limit+len(pemDashes), alnum|blank, maxPEMLabel), joiner, len(pemDashes))
	}
	return end
}
