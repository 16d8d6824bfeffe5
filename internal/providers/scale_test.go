package providers_test

import (
	"fmt"
	"strings"
	"testing"

	"drover/internal/providers"
	"drover/internal/providers/anthropic"
	"drover/internal/providers/gemini"
	"drover/internal/providers/openai"
	"drover/internal/providers/responses"
	"drover/internal/rawjson"
	"drover/internal/server/completions"
	"drover/test/wiretest"
)

func numbered(n int, formats ...string) (frames []string) {
	for i := range n {
		for _, format := range formats {
			frames = append(frames, strings.ReplaceAll(format, "@", fmt.Sprint(i+1)))
		}
	}
	return frames
}

func chatFragment(entry string) string {
	return `{"choices":[{"index":0,"delta":{"tool_calls":[` + entry + `]}}]}`
}

// BenchmarkStreamedCalls reads replies of n pieces after a history of n calls. If that is linear, ns/piece does not grow with n.
func BenchmarkStreamedCalls(b *testing.B) {
	const (
		added = `{"type":"response.output_item.added","output_index":@,"item":{"type":"function_call","id":"fc@","call_id":"new@","name":"f"}}`
		done  = `{"type":"response.output_item.done","output_index":@,"item":{"type":"function_call","id":"fc@","arguments":"{}"}}`
	)
	opens, ends := chatFragment(`{"index":@,"id":"new@","function":{"name":"f"}}`), chatFragment(`{"index":@,"function":{"arguments":"{}"}}`)
	for _, c := range []struct {
		name, kind string
		codec      *providers.Codec
		// Each list of frames is repeated n times, before the next.
		frames [][]string
	}{
		{"chat", "compatible", openai.Codec, [][]string{{opens, ends}}},
		{"chat interleaved", "compatible", openai.Codec, [][]string{{opens}, {ends}}},
		{"chat long call", "compatible", openai.Codec, [][]string{{chatFragment(`{"index":0,"function":{"name":"f","arguments":"[{},"}}`)}}},
		{"responses", "openai", responses.Codec, [][]string{{added, done}}},
		{"responses interleaved", "openai", responses.Codec, [][]string{{added}, {done}}},
		{"messages", "anthropic", anthropic.Codec, [][]string{{`{"type":"content_block_start","index":@,"content_block":{"type":"tool_use","id":"new@","name":"f"}}`}}},
		{"gemini", "gemini", gemini.Codec, [][]string{{`{"candidates":[{"content":{"parts":[{"functionCall":{"id":"new@","name":"f"}}]}}]}`}}},
	} {
		for _, n := range []int{400, 4000} {
			b.Run(fmt.Sprint(c.name, "/", n), func(b *testing.B) {
				past := numbered(n, `{"role":"assistant","tool_calls":[{"id":"old@","function":{"name":"f"}}]},{"role":"tool","tool_call_id":"old@"}`)
				req := wiretest.Request(b, completions.Dialect, `{"model":"m","stream":true,"messages":[`+strings.Join(past, ",")+`]}`)
				var frames []rawjson.Value
				for _, formats := range c.frames {
					for _, frame := range numbered(n, formats...) {
						frames = append(frames, rawjson.MustParse(frame))
					}
				}
				call := wiretest.Prepare(b, c.codec, req, wiretest.Deployment(b, c.kind, "m"))
				for b.Loop() {
					call.Body.Reset()
					decoder, _ := c.codec.Encode(call) // It has been encoded once.
					var out providers.Output
					for _, frame := range frames {
						out.Events = out.Events[:0]
						if err := decoder.Frame(frame, &out); err != nil {
							b.Fatal(err)
						}
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/piece")
			})
		}
	}
}
