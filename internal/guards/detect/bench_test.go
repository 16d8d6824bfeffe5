package detect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// agentTexts has the texts of the agent request in test/bench.
func agentTexts() (texts [][]byte) {
	add := func(text string, times int) { texts = append(texts, bytes.Repeat([]byte(text), times)) }
	add("You are the help desk of a shop. Look things up before you answer.\n", 30)
	for round := range 20 {
		var rows []string
		for row := range 12 {
			rows = append(rows, fmt.Sprintf(`{"note":"Left the depot at dawn, and is due within two working days.",`+
				`"order":"A-%d","status":"in transit","total":%d.5}`, round*100+row, 19+row))
		}
		add("Please check on my other orders as well. ", 6)
		add(fmt.Sprintf(`{"limit":12,"order":"A-%d"}`, round), 1)
		add(`{"orders":[`+strings.Join(rows, ",")+`]}`, 1)
		add("They are all on their way to you now. ", 12)
	}
	for range 10 {
		add("Finds orders in the shop's books. ", 10)
	}
	return texts
}

func BenchmarkAgentRequest(b *testing.B) {
	set, texts := allBuiltins(b), agentTexts()
	var quoted [][]byte
	for _, text := range texts {
		quoted = append(quoted, []byte(quote(string(text))))
	}
	run := func(name string, texts [][]byte, read func([]byte)) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(bytes.Join(texts, nil))))
			b.ReportAllocs()
			for b.Loop() {
				for _, text := range texts {
					read(text)
				}
			}
		})
	}
	run("plain", texts, func(text []byte) { set.Find(nil, text) })
	run("escaped", quoted, func(text []byte) { set.Find(nil, text) })
	run("json.Valid", quoted, func(text []byte) { json.Valid(text) })
}

// BenchmarkHostile shows that time is linear: the rate is the same at both sizes.
func BenchmarkHostile(b *testing.B) {
	set := allBuiltins(b)
	for _, unit := range []string{
		`\`, `\u005c`, "1", "1 ", "1.", "12 ", "a:", "a@", "a.a@", "://", "token=", "pwd=", ";pwd=", `pwd="`, "DE89 ", "@tcp(", "$1$", " -u a:",
		"eyJaaaaaaaaaaaaaaaa.", "glpat-aaaaaaaaaaaaaaaa.", "10.0.0.1-", "-----BEGIN " + "PRIVATE KEY-----",
	} {
		for _, size := range []int{64 << 10, 1 << 20} {
			text := bytes.Repeat([]byte(unit), size/len(unit))
			b.Run(fmt.Sprintf("%.12s/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				var found []Finding
				for b.Loop() {
					found = set.Find(found[:0], text)
				}
			})
		}
	}
}
