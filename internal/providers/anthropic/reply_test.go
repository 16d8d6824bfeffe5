package anthropic

import (
	"fmt"
	"strings"
	"testing"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

func blockFrames(index int, head string, deltas ...string) string {
	frames := fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`+"\n", index, head)
	for _, delta := range deltas {
		frames += fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`+"\n", index, delta)
	}
	return frames + fmt.Sprintf(`{"type":"content_block_stop","index":%d}`+"\n", index)
}

func stopFrame(reason string) string {
	return `{"type":"message_delta","delta":{"stop_reason":"` + reason + `"},"usage":{"input_tokens":12,"cache_read_input_tokens":null,"output_tokens":7}}`
}

// readFrames decodes one frame a line, and describes the events.
func readFrames(frames string) (told string, out providers.Output) {
	d := decoder{ids: providers.NewCallIDs(&chat.Request{})}
	for frame := range strings.Lines(frames) {
		if err := d.Frame(rawjson.MustParse(frame), &out); err != nil {
			return err.Class.String(), out
		}
	}
	for _, e := range out.Events {
		if e.Kind == chat.CallEvent {
			told += fmt.Sprint(e.Call, e.Name)
		}
		told += e.Text.String() + string(e.Seal.For(chat.Messages).Raw()) + string(e.Finish.Reason) + "|"
	}
	return told, out
}

func TestStreamBecomesEvents(t *testing.T) {
	const call = `{"type":"tool_use","id":"toolu_1","name":"now","input":{}}`
	tests := []struct{ name, frames, want string }{
		{"calls count from 0, and always have arguments", blockFrames(0, `{"type":"text","text":""}`, `{"text":"a"}`) + blockFrames(1, call, `{"partial_json":""}`) +
			blockFrames(2, call, `{"partial_json":"{\"a\":"}`, `{"partial_json":"1}"}`) + stopFrame("tool_use"), `a|0now|{}|1now|{"a":|1}|tool_calls|`},
		{"empty thinking keeps its signature", blockFrames(0, `{"type":"thinking"}`, `{"signature":"s"}`), `{"type":"thinking","signature":"s"}|`},
		{"a server's tool is no call", blockFrames(0, `{"type":"server_tool_use","input":{}}`, `{"partial_json":"{\"q\":1}"}`) + stopFrame("pause_turn"),
			`{"type":"server_tool_use","input":{"q":1}}|length|`},
		{"a refusal is filtered", stopFrame("refusal"), "content_filter|"},
		{"a full window is length", stopFrame("model_context_window_exceeded"), "length|"},
		{"a failed schema is no finish", stopFrame("schema_enforcement_failed"), "transient"},
		{"a delta needs its block", `{"type":"content_block_delta","index":0,"delta":{"partial_json":"{"}}`, "transient"},
	}
	for _, tt := range tests {
		if got, _ := readFrames(tt.frames); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}

func TestStreamedCountsOverwrite(t *testing.T) {
	_, out := readFrames(`{"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":100,"cache_creation_input_tokens":30,` +
		`"cache_creation":{"ephemeral_1h_input_tokens":20},"output_tokens":1,"service_tier":"standard","speed":"fast"}}}` + "\n" + stopFrame("end_turn"))
	if want := (chat.Usage{Prompt: 142, Cached: 100, CacheWrite: 30, LongCacheWrite: 20, Completion: 7, Mode: "fast"}); out.Usage != want || !out.Counted {
		t.Errorf("got %+v, want %+v", out.Usage, want)
	}
}
