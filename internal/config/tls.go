package config

import "crypto/tls"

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
		pair, err := tls.LoadX509KeyPair(cert.filePath(), key.filePath())
		if err == nil {
			return &pair
		}
		cert.fail("cannot be loaded with its key: %v", err)
	}
	return nil
}
