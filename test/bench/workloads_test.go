//go:build linux

package bench

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"drover/test/harness"
)

const (
	replyText    = "The parcel left the depot this morning."
	streamEvents = 100
)

type workload struct {
	name        string
	body        []byte
	connections int
	// want must stand in every reply, so many times.
	want  string
	times int
}

var (
	small = workload{"small", smallRequest("gpt-4o", ""), 32, replyText, 1}
	agent = workload{"agent", agentRequest("gpt-4o", 20), 32, replyText, 1}
	// guarded has an address in each of its 20 tool results.
	guarded    = workload{"guarded", withAddresses(agent.body), 32, replyText, 1}
	translated = workload{"translated", agentRequest("claude-sonnet-5", 20), 32, replyText, 1}
	stream     = workload{"stream", smallRequest("gpt-4o", `"stream":true,`), 100, `" word"`, streamEvents}
	// auto goes through a route, and its reply is a tool call, which is validated and remembered.
	auto = workload{"auto", agentRequest("auto", 20), 32, "A-1042", 1}
)

func (w workload) withModelPrefix(prefix string) workload {
	w.body = bytes.Replace(w.body, []byte(`{"model":"`), []byte(`{"model":"`+prefix), 1)
	return w
}

func smallRequest(model, more string) []byte {
	return fmt.Appendf(nil, `{"model":%q,%s"max_tokens":256,"messages":[{"role":"system","content":"You are the help desk of a shop. Be brief."},`+
		`{"role":"user","content":"Where is my parcel? I ordered it last Monday and have heard nothing since."}]}`, model, more)
}

type object = map[string]any

func encode(v any) []byte {
	data, _ := json.Marshal(v) // Maps of strings and numbers always encode.
	return data
}

// agentRequest has 10 tools and, with 20 tool rounds and their JSON results, 82 messages in 61 KB.
func agentRequest(model string, rounds int) []byte {
	messages := []object{{"role": "system", "content": strings.Repeat("You are the help desk of a shop. Look things up before you answer.\n", 30)}}
	for round := range rounds {
		id := fmt.Sprintf("call_%024d", round+1)
		var rows []object
		for row := range 12 {
			rows = append(rows, object{"order": fmt.Sprintf("A-%d", round*100+row), "status": "in transit", "total": 19.5 + float64(row), "note": "Left the depot at dawn, and is due within two working days."})
		}
		function := object{"name": fmt.Sprintf("look_up_%d", round%10), "arguments": string(encode(object{"order": fmt.Sprint("A-", round), "limit": 12}))}
		messages = append(messages,
			object{"role": "user", "content": strings.Repeat("Please check on my other orders as well. ", 6)},
			object{"role": "assistant", "content": nil, "tool_calls": []object{{"id": id, "type": "function", "function": function}}},
			object{"role": "tool", "tool_call_id": id, "content": string(encode(object{"orders": rows}))},
			object{"role": "assistant", "content": strings.Repeat("They are all on their way to you now. ", 12)})
	}
	var tools []object
	for i := range 10 {
		properties := object{"order": object{"type": "string", "description": "The order's number."}, "limit": object{"type": "integer", "minimum": 1}}
		tools = append(tools, object{"type": "function", "function": object{
			"name": fmt.Sprintf("look_up_%d", i), "description": strings.Repeat("Finds orders in the shop's books. ", 10),
			"parameters": object{"type": "object", "properties": properties, "required": []string{"order"}},
		}})
	}
	messages = append(messages, object{"role": "user", "content": "And the last one?"})
	return fmt.Appendf(nil, `{"model":%q,"messages":%s,"tools":%s}`, model, encode(messages), encode(tools))
}

func withAddresses(body []byte) []byte {
	parts := strings.SplitAfter(string(body), `"content":"{`)
	for i := 1; i < len(parts); i++ {
		parts[i] = fmt.Sprintf(`\"customer\":\"buyer%d@northwind.io\",`, i) + parts[i]
	}
	return []byte(strings.Join(parts, ""))
}

const (
	usage     = `"usage":{"prompt_tokens":60,"completion_tokens":100,"total_tokens":160}`
	chunkHead = `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"gpt-4o","choices":[`
)

func completion(message, finish string) string {
	return `{"id":"chatcmpl-1","object":"chat.completion","created":1,"model":"gpt-4o","choices":[{"index":0,"message":{"role":"assistant",` +
		message + `},"finish_reason":"` + finish + `"}],` + usage + `}`
}

var (
	textReply = completion(`"content":"`+replyText+`"`, "stop")
	callReply = completion(`"content":null,"tool_calls":[{"id":"call_%d","type":"function","function":{"name":"look_up_3","arguments":"{\"order\":\"A-1042\"}"}}]`, "tool_calls")
	message   = `{"id":"msg_1","type":"message","role":"assistant","model":"claude-sonnet-5","content":[{"type":"text","text":"` + replyText +
		`"}],"stop_reason":"end_turn","usage":{"input_tokens":60,"output_tokens":100}}`
)

// canned speaks TLS and HTTP/2, as hosted providers do. Servers that start after it trust its certificate.
func canned(b *testing.B) string {
	if *plain {
		return harness.ServePlain(b, http.HandlerFunc(cannedReply))
	}
	upstream := httptest.NewUnstartedServer(http.HandlerFunc(cannedReply))
	upstream.EnableHTTP2 = true
	upstream.Config.ErrorLog = log.New(io.Discard, "", 0) // Clients drop the handshakes that they turn out not to need.
	upstream.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}, Certificates: []tls.Certificate{trustedCertificate(b)}}
	upstream.StartTLS()
	b.Cleanup(func() {
		upstream.CloseClientConnections()
		upstream.Close()
	})
	return upstream.URL
}

// cannedReply answers by the path and the start of a request, which are all that it looks at. A stream
// of the model "held" sends one event, and then waits for its client to leave.
func cannedReply(w http.ResponseWriter, r *http.Request) {
	start := make([]byte, 512)
	n, _ := io.ReadFull(r.Body, start)
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "application/json")
	switch head := string(start[:n]); {
	case strings.HasSuffix(r.URL.Path, "/messages"):
		_, _ = io.WriteString(w, message)
	case strings.Contains(head, `"stream":true`):
		cannedStream(w, r, strings.Contains(head, `"held"`))
	case strings.Contains(head, `"auto"`), strings.Contains(head, `"gpt-4.1"`), strings.HasPrefix(r.URL.Path, "/auto/"):
		fmt.Fprintf(w, callReply, time.Now().UnixNano()|1)
	default:
		_, _ = io.WriteString(w, textReply)
	}
}

func cannedStream(w http.ResponseWriter, r *http.Request, held bool) {
	w.Header().Set("Content-Type", "text/event-stream")
	role := `"role":"assistant",`
	for range streamEvents {
		_, _ = io.WriteString(w, chunkHead+`{"index":0,"delta":{`+role+`"content":" word"},"finish_reason":null}]}`+"\n\n")
		w.(http.Flusher).Flush()
		if role = ""; held {
			<-r.Context().Done()
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	_, _ = io.WriteString(w, chunkHead+`{"index":0,"delta":{},"finish_reason":"stop"}]}`+"\n\n"+chunkHead+`],`+usage+"}\n\ndata: [DONE]\n\n")
}
