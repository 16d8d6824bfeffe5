package detect

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func allBuiltins(t testing.TB, patterns ...Pattern) *Set {
	t.Helper()
	set, err := New(Builtins(), patterns)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// random makes the body of a key at run time, so that no scanner takes this file for a leak.
func random(size int) string { return strings.Repeat("q7Zp2Lx9Vb4N", size/12+1)[:size] }

func pem(label, body string) string {
	return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----"
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

var keyLines = random(64) + "\n" + random(30) + "/+" + random(32) + "\nAb=="

// Each value stands between « and ».
var examples = map[string][]string{
	Secrets: {
		"use «sk-" + random(48) + "».", "«sk-ant-api03-" + random(40) + "_-" + random(53) + "»", "-«ghp_" + random(36) + "»",
		"«AKIA" + strings.ToUpper(random(16)) + "»,", "?q=a%20«AIza" + random(35) + "»&b", "\x1b[32m«hf_" + random(34) + "»",
		"«SG." + random(22) + "." + random(43) + "»", "«ya29." + random(60) + "»", "«xoxb-" + "1234567890-" + random(24) + "»",
		"«eyJ" + random(20) + ".eyJ" + random(30) + "." + random(43) + "». Next",
		"-H 'Authorization: Bearer «" + random(12) + "»'", `{"Authorization": "Basic «` + random(22) + `==»"}`, "a bearer «" + random(32) + "»",
		"aws_secret_access_key = «" + random(20) + "/" + random(19) + "»", `{"apiKey":"«` + random(32) + `»"}`, "MAPS_KEY=«" + random(32) + "»\n",
		"postgres://app:«hun" + "ter»@db.example.com/app", "redis://:«p@ss" + "%2F1»@cache:6379", "app:«hun" + "ter2»@tcp(db)/app",
		"Server=db;Password=«hun" + "ter»;Pooling=true", "host=db password=«hun" + "ter2» user=app", "DB_PASSWORD=«a&b" + "(c»\n",
		`password: "«hun` + `ter2!»"`, "https://hooks.slack.com/services/«T01/B02/" + random(24) + "»",
		"Password=«a&b" + "(c»;User Id=app", "/login?password=«hun" + "ter»&next=1",
		"--password «hun" + "ter2!» -v", "My password is «hun" + "ter2».", "/bot«1234567890:AA" + random(33) + "»/getMe",
		"client-key-data: «" + inBase64(pem("RSA PRIVATE KEY", keyLines)) + "»\n",
		"curl -u app:«hun" + "ter2» localhost", "--api-key «" + random(32) + "»", "My API key is «" + random(32) + "».",
		"SECRET_KEY = '«a!(" + random(40) + ")&»'", `if password == "«open` + `sesame»"`, "ann «$2b$12$" + random(53) + "»",
		"«hf_" + strings.Repeat("aB", 17) + "»",
		"a\n«" + pem("RSA PRIVATE KEY", keyLines) + "»\nb",
		"«" + pem("EC PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\r\n\r\n"+keyLines) + "»",
		"«-----BEGIN " + "PRIVATE KEY-----\n" + random(64) + "\n" + random(64) + "»\n[cut short]",
	},
	Email: {
		"«ann@example.com»", "Write to «ann.lee+shop@mail.example.co.uk».", "<«o'brien@example.ie»>", "to:\n«nina@example.com»",
		"'«josé@bücher.example»'", "请发到«li@163.com»谢谢", "mailto:«a_b@example.org»?subject=x", "«a@example.com»,«b@example.com»",
	},
	Phone: {
		"«+1 415 555 0132»", "«+14155550132»", "«(415) 555-0132»", "on «415-555-0132» 24 hours", "«1-800-555-0199»", "«415.555.0132x12»",
		"«+44 (0)20 7946 0958».", "«020 7946 0958»", "«01.99.00.12.34»", `"phoneNumber": "«4155550132»"`, "call me on «555 0132»",
		"«+49 30 901820» «+33 1 99 00 12 34»",
	},
	Card: {
		"«4111111111111111»", "«4111 1111 1111 1111» 12/29", "«5555-5555-5555-4444».", "«3782 822463 10005»", "card «4222222222222»",
	},
	IBAN: {"«DE89370400440532013000»", "to «GB82 WEST 1234 5698 7654 32» NOW", "«nl91abna0417164300»", "«NO9386011117947»"},
	IP: {
		"«93.184.216.34».", "«10.0.0.1»-«10.0.0.9»", "http://«192.168.1.20»:80/", "«8.8.8.8»", "host «1.2.3.4»", "root@«172.16.4.2»",
		"[«2606:4700:4700::1111»]:53", "addr:«2a00:1450:4001:81b:0:0:0:200e»", "«fdab:cd::7»", "::ffff:«93.184.216.34»",
	},
}

func parseExample(example string) (text string, values []string) {
	for i, part := range strings.Split(strings.ReplaceAll(example, "»", "«"), "«") {
		if text += part; i%2 == 1 {
			values = append(values, part)
		}
	}
	return text, values
}

func valuesIn(set *Set, text string) (values []string) {
	for _, f := range set.Find(nil, []byte(text)) {
		values = append(values, string(f.AppendValue(nil, []byte(text))))
	}
	return values
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return string(quoted)
}

func TestFindsTheSameValuesAtEveryDepth(t *testing.T) {
	set := allBuiltins(t)
	for _, group := range examples {
		for _, example := range group {
			text, want := parseExample(example)
			for depth := range 5 {
				if got := valuesIn(set, text); !slices.Equal(got, want) {
					t.Errorf("%s: got %q, want %q", text, got, want)
					break
				}
				if text = `{"v":` + quote(text) + `}`; depth%2 == 0 {
					text = strings.NewReplacer("/", `\/`, "@", `\u0040`, "é", `\u00E9`).Replace(text)
				}
			}
		}
	}
}

func TestFindsValuesWhereverABlockStarts(t *testing.T) {
	set := allBuiltins(t)
	for _, value := range []string{"AKIA" + strings.Repeat("QZ", 8), "ann@example.com"} {
		for indent := range 17 {
			if got := valuesIn(set, strings.Repeat(" ", indent)+value); !slices.Equal(got, []string{value}) {
				t.Errorf("after %d spaces: got %q, want %q", indent, got, value)
			}
		}
	}
}

func TestEachDetectorWorksAloneAndOnlyWhenChosen(t *testing.T) {
	for kind, group := range examples {
		alone, _ := New([]string{kind}, nil)
		others, _ := New(slices.DeleteFunc(Builtins(), func(name string) bool { return name == kind }), nil)
		isKind := func(f Finding) bool { return f.Kind == kind }
		for _, example := range group {
			text, want := parseExample(example)
			if found := alone.Find(nil, []byte(text)); len(found) != len(want) || !isKind(found[0]) {
				t.Errorf("%s alone in %q: %v", kind, text, found)
			}
			if slices.ContainsFunc(others.Find(nil, []byte(text)), isKind) {
				t.Errorf("%s was found in %q, though it is off", kind, text)
			}
		}
	}
}

var ordinary = []string{
	"v1.2.3.4 1.26.8 version 91.0.44.12 numpy==1.26.4.1 Chrome/120.0.0.0 see 4.2.1.10 1.3.6.1.4.1.311.21",
	"2026-01-15 10:30:45 2026-01-15T10:30:45.123+01:00 1767225600 1767225600123 20260115103045 call on 2026-01-15",
	"550e8400-e29b-41d4-a716-446655440000 da39a3ee5e6b4b0d3255bfef95601890afd80709 call_000000000000000000000001",
	"127.0.0.1:80 0.0.0.0 255.255.255.0 10.0.0.0/8 192.0.2.1 203.0.113.9 ::1 fe80::1 2001:db8::8a2e:370:7334 999.1.1.1",
	"00:1a:2b:3c:4d:5e 12:34:56:78:9a:bc:de:f0:12:34 x[1::2] Face::Add std::vector",
	"+@pytest.mark.slow\n@app.route react@18.2.0 @types/node@20.1.0-rc.final icon@2x.png git@github.com:a/b.git x@self.weight",
	"ssh://deploy@host.example.com postgres://app:${PASSWORD}@db https://user:password@host http://host:8080/a@b",
	"4111111111111112 0.4111111111111111 4111111111111111.5 \"id\": 4111111111111111 DE89370400440532013001",
	"+2147483647 +1.234567890 +2026-01-15 01 02 03 04 05 100 200 3000 12345678",
	"password=password, password = get_password() PWD=/home/app password: string; \"password\": \"Password\" DB_PASSWORD=$SECRET",
	"token = self.next_token_in_stream api_key=os.environ key: \"" + random(32) + "\" nextPageToken=" + random(32),
	"sk-learn-is-a-library-for-python sk-" + strings.Repeat("x", 40) + " Bearer authentication-scheme Authorization: Bearer $TOKEN",
	`private_key: Ed25519PrivateKey 2001:4:112::/48 docker run -u 1000:1000 "password": "string" PWD=dir ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff (16)(17)(18)(19)(20)`,
	"authorization: import_v420.z.string() f(symbolToken, useAutoImportProvider2)", inBase64(pem("CERTIFICATE", keyLines)),
	pem("CERTIFICATE", keyLines), pem("PRIVATE KEY", "..."),
}

func TestLeavesOrdinaryTextAloneWithoutAllocating(t *testing.T) {
	set := allBuiltins(t)
	for _, text := range ordinary {
		if got := valuesIn(set, text); got != nil {
			t.Errorf("found %q in %q", got, text)
		}
	}
	// The average is rounded down, so the pooled buffers that the race detector drops do not count.
	text := []byte(quote(strings.Join(ordinary, "\n")))
	if n := testing.AllocsPerRun(1000, func() { set.Find(nil, text) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestPatternsSeeThroughEscapes(t *testing.T) {
	set := allBuiltins(t, Pattern{"staff", `\bE\d{6}\b`}, Pattern{"room", `🏠/\w+`}, Pattern{"tail", `com and \w+`})
	earlier := Finding{Kind: "earlier", Start: 90, End: 99}
	text := []byte(`a\\nE12\\u00334\u005cu00356 \ud83c\udfe0\\\/b\" ann@example.com and more`)
	found := set.Find([]Finding{earlier}, text)
	var got []string
	for _, f := range found[1:] {
		got = append(got, fmt.Sprintf("%s %s %s", f.Kind, text[f.Start:f.End], f.AppendValue(nil, text)))
	}
	want := []string{
		`staff E12\\u00334\u005cu00356 E123456`, `room \ud83c\udfe0\\\/b 🏠/b`, "email ann@example.com and more ann@example.com and more",
	}
	if found[0] != earlier || !slices.Equal(got, want) {
		t.Errorf("got %v and %q, want %q", found[0], got, want)
	}
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	if _, err := New([]string{"names"}, nil); err == nil || !strings.Contains(err.Error(), `"names": choose from secrets, email`) {
		t.Errorf("an unknown detector gave %v", err)
	}
	for regex, want := range map[string]string{``: "empty", `a*`: "empty", `a|\b`: "empty", `(a?){2}$`: "empty", `(`: "missing closing"} {
		_, err := New(nil, []Pattern{{"staff", regex}})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), `"staff"`) {
			t.Errorf("%q gave %v, want %q", regex, err, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, group := range examples {
		for _, example := range group {
			text, _ := parseExample(example)
			f.Add(text)
			f.Add(quote(text))
		}
	}
	for _, text := range ordinary {
		f.Add(text)
	}
	set := allBuiltins(f, Pattern{"staff", `E.\d`})
	f.Fuzz(func(t *testing.T, input string) {
		text := []byte(input)
		// If no span cuts an escape, the pieces unescape to what the whole does.
		var pieces []byte
		done := 0
		for _, found := range set.Find(nil, text) {
			if found.Start < done || found.End <= found.Start || found.End > len(text) {
				t.Fatalf("%v after %d in %q", found, done, text)
			}
			pieces = found.AppendValue(appendUnescaped(pieces, text[done:found.Start]), text)
			done = found.End
		}
		if pieces = appendUnescaped(pieces, text[done:]); !bytes.Equal(pieces, appendUnescaped(nil, text)) {
			t.Fatalf("a span cuts an escape in %q", text)
		}
	})
}
