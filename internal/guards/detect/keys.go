package detect

import "bytes"

// keyFormat is a key that its issuer marks with a prefix.
type keyFormat struct {
	prefix   string
	body     alphabet
	min, max int // of the body; a max of 0 is no limit, since issuers lengthen their keys
}

// distinctPrefix is the length from which a prefix is not met by chance, in a name or in encoded data.
const distinctPrefix = 4

var keyFormats = [...]keyFormat{
	// Models
	{"sk-", wordAlphabet, 20, 0}, // OpenAI, and the many that copy it
	{"sk-ant-", wordAlphabet, 20, 0},
	{"sk-proj-", wordAlphabet, 20, 0},
	{"sk_", wordAlphabet, 24, 0},
	{"gsk_", alnumAlphabet, 40, 0}, // Groq
	{"xai-", alnumAlphabet, 40, 0},
	{"pplx-", alnumAlphabet, 40, 0},
	{"csk-", alnumAlphabet, 40, 0}, // Cerebras
	{"nvapi-", wordAlphabet, 40, 0},
	{"hf_", alnumAlphabet, 30, 0},
	{"api_org_", alnumAlphabet, 30, 0},
	{"r8_", alnumAlphabet, 37, 0},  // Replicate
	{"lsv2_", wordAlphabet, 36, 0}, // LangSmith
	{"pcsk_", wordAlphabet, 40, 0}, // Pinecone
	{"tvly-", wordAlphabet, 28, 0}, // Tavily
	{"jina_", alnumAlphabet, 60, 0},
	{"ABSK", base64Alphabet, 100, 0}, // Bedrock
	{"bedrock-api-key-", base64Alphabet, 28, 0},

	// Clouds
	{"AKIA", alnumAlphabet, 16, 16},
	{"ASIA", alnumAlphabet, 16, 16},
	{"ABIA", alnumAlphabet, 16, 16},
	{"AIza", wordAlphabet, 35, 35},
	{"GOCSPX-", wordAlphabet, 24, 0},
	{"ya29.", dottedAlphabet, 20, 0},
	{"LTAI", alnumAlphabet, 12, 20},   // Alibaba
	{"dop_v1_", alnumAlphabet, 64, 0}, // DigitalOcean
	{"doo_v1_", alnumAlphabet, 64, 0},
	{"dor_v1_", alnumAlphabet, 64, 0},
	{"dapi", alnumAlphabet, 32, 32}, // Databricks
	{"HRKU-", wordAlphabet, 36, 0},
	{"fo1_", wordAlphabet, 43, 0}, // Fly.io
	{"fm2_", base64Alphabet, 100, 0},
	{"sbp_", alnumAlphabet, 40, 0}, // Supabase
	{"sb_secret_", wordAlphabet, 22, 0},
	{"pscale_", dottedAlphabet, 35, 0},
	{"sha256~", wordAlphabet, 43, 0}, // OpenShift
	{"tskey-", wordAlphabet, 24, 0},  // Tailscale
	{"pul-", alnumAlphabet, 40, 0},

	// Code and packages
	{"ghp_", alnumAlphabet, 30, 0},
	{"gho_", alnumAlphabet, 30, 0},
	{"ghu_", alnumAlphabet, 30, 0},
	{"ghs_", alnumAlphabet, 30, 0},
	{"ghr_", alnumAlphabet, 30, 0},
	{"github_pat_", wordAlphabet, 40, 0},
	{"glpat-", dottedAlphabet, 20, 0},
	{"gldt-", dottedAlphabet, 20, 0},
	{"glrt-", dottedAlphabet, 20, 0},
	{"glptt-", dottedAlphabet, 20, 0},
	{"glcbt-", dottedAlphabet, 20, 0},
	{"gloas-", dottedAlphabet, 20, 0},
	{"glagent-", dottedAlphabet, 20, 0},
	{"GR1348941", wordAlphabet, 20, 0},
	{"npm_", alnumAlphabet, 36, 0},
	{"pypi-AgE", wordAlphabet, 50, 0},
	{"rubygems_", alnumAlphabet, 48, 0},
	{"CLOJARS_", alnumAlphabet, 60, 0},
	{"oy2", alnumAlphabet, 43, 43}, // NuGet
	{"dckr_pat_", wordAlphabet, 27, 0},
	{"AKCp", alnumAlphabet, 69, 69}, // Artifactory
	{"sgp_", wordAlphabet, 40, 0},   // Sourcegraph

	// Vaults
	{"hvs.", wordAlphabet, 24, 0},
	{"hvb.", wordAlphabet, 24, 0},
	{"dp.pt.", alnumAlphabet, 40, 0}, // Doppler
	{"dp.st.", dottedAlphabet, 40, 0},
	{"dp.ct.", alnumAlphabet, 40, 0},
	{"dp.sa.", alnumAlphabet, 40, 0},
	{"ops_eyJ", base64Alphabet, 100, 0},
	{"AGE-SECRET-KEY-1", alnumAlphabet, 58, 0},

	// Payments
	{"sk_live_", alnumAlphabet, 16, 0},
	{"sk_test_", alnumAlphabet, 16, 0},
	{"rk_live_", alnumAlphabet, 16, 0},
	{"rk_test_", alnumAlphabet, 16, 0},
	{"whsec_", base64Alphabet, 24, 0},
	{"sq0atp-", wordAlphabet, 22, 0},
	{"sq0csp-", wordAlphabet, 43, 0},
	{"shpat_", alnumAlphabet, 32, 0},
	{"shpca_", alnumAlphabet, 32, 0},
	{"shppa_", alnumAlphabet, 32, 0},
	{"shpss_", alnumAlphabet, 32, 0},

	// Messages, work and monitoring
	{"xoxb-", wordAlphabet, 20, 0},
	{"xoxp-", wordAlphabet, 20, 0},
	{"xoxa-", wordAlphabet, 20, 0},
	{"xoxr-", wordAlphabet, 20, 0},
	{"xoxs-", wordAlphabet, 20, 0},
	{"xoxe-", wordAlphabet, 20, 0},
	{"xapp-", wordAlphabet, 20, 0},
	{"SG.", dottedAlphabet, 60, 0},
	{"SK", alnumAlphabet, 32, 32}, // Twilio
	{"xkeysib-", wordAlphabet, 64, 0},
	{"ATATT3", tokenAlphabet, 100, 0}, // Atlassian
	{"lin_api_", alnumAlphabet, 40, 0},
	{"ntn_", alnumAlphabet, 40, 0},
	{"PMAK-", wordAlphabet, 59, 0},
	{"NRAK-", alnumAlphabet, 27, 0}, // New Relic
	{"NRII-", wordAlphabet, 32, 0},
	{"glsa_", wordAlphabet, 41, 0}, // Grafana
	{"glc_", base64Alphabet, 32, 0},
	{"eyJrIjoi", base64Alphabet, 60, 0},
	{"sntrys_", tokenAlphabet, 60, 0},
	{"sntryu_", alnumAlphabet, 64, 0},
	{"dt0c01.", dottedAlphabet, 89, 0},
}

// token checks the long word at start.
func (s *scan) token(start int) {
	s.prefixedKey(start)
	switch before := s.at(start - 1); {
	case is(before, dot): // The prefix may be a word of its own, as in "hvs.".
		s.prefixedKey(s.skipBack(start, alnum|dot, 12))
	case before == ' ' && (endsWith(s.text[:start], "bearer ") || endsWith(s.text[:start], "bearer: ")):
		s.credentials(start)
	case before == ' ' || isQuote(before):
		s.tokenAfterName(start)
	}
	switch rest := s.text[start:]; {
	case hasPrefix(rest, "eyJ"):
		s.webToken(start)
	case hasPrefix(rest, "LS0tLS1CRUdJTi"): // -----BEGIN
		s.encodedPrivateKey(start)
	case hasPrefix(rest, "AA") && s.at(start-1) == ':':
		s.botToken(start)
	}
}

// botToken finds Telegram's tokens, which have the bot's number before the colon.
func (s *scan) botToken(start int) {
	bot, end := s.skipBack(start-1, digit, 12), s.runEnd(start, wordAlphabet)
	if start-bot > 8 && end-start >= 34 && end-start <= 35 {
		s.add(Secrets, bot, end)
	}
}

func (s *scan) prefixedKey(start int) {
	for _, format := range s.keys[s.text[start]] {
		if !hasPrefix(s.text[start:], format.prefix) {
			continue
		}
		from := start + len(format.prefix)
		end := s.withoutFullStop(from, s.runEnd(from, format.body))
		body := s.text[from:end]
		if len(body) < format.min || format.max > 0 && len(body) > format.max || isFiller(body) {
			continue
		}
		if len(format.prefix) < distinctPrefix && !looksRandom(body) {
			continue
		}
		inBase64 := format.max > 0 && (s.at(start-1) == '+' || s.at(end) == '+' || s.at(start-1) == '/' && s.at(end) == '/')
		if !inBase64 {
			s.add(Secrets, start, end)
		}
	}
}

// isFiller reports whether a manual has put xxxx or "your-key" in the place of a value.
func isFiller(value []byte) bool {
	value = sample(value)
	for _, filler := range [...]string{"xxxxxxxx", "XXXXXXXX", "your-", "your_", "YOUR_", "***", "..."} {
		if bytes.Contains(value, []byte(filler)) {
			return true
		}
	}
	return false
}

// webToken finds a JWT: three parts if it is signed, and five if it is encrypted.
func (s *scan) webToken(start int) {
	end, parts := s.runEnd(start, wordAlphabet), 1
	for ; parts < 5 && s.at(end) == '.'; parts++ {
		end = s.skip(end+1, word, len(s.text))
	}
	if parts >= 3 {
		s.add(Secrets, start, s.withoutFullStop(start, end))
	}
}
