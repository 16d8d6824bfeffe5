package config

import (
	"cmp"
	"crypto/tls"
)

// readCertificate returns nil if the gateway serves plain HTTP.
func readCertificate(s settings) *tls.Certificate {
	cert, key := s.get("tls.cert_file", ""), s.get("tls.key_file", "")
	switch {
	case cert.text() == "" && key.text() == "":
	case key.text() == "":
		cert.fail("needs the key's file too, in tls.key_file or %s", settingVariables["tls.key_file"])
	case cert.text() == "":
		key.fail("needs the certificate's file too, in tls.cert_file or %s", settingVariables["tls.cert_file"])
	default:
		certPEM, certErr := cert.doc.files.read(cert.filePath())
		keyPEM, keyErr := key.doc.files.read(key.filePath())
		pair, err := tls.X509KeyPair(certPEM, keyPEM)
		if err == nil {
			return &pair
		}
		cert.fail("cannot be loaded with its key: %v", cmp.Or(certErr, keyErr, err))
	}
	return nil
}
