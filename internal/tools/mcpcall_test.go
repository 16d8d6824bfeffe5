package tools

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"drover/internal/rawjson"
)

func TestAStructuredResultIsGivenOnce(t *testing.T) {
	for _, tt := range []struct{ text, structured, want string }{
		{"2 shelves.", `{"shelves":["north","south"]}`, "2 shelves.\n" + `{"shelves":["north","south"]}`},
		{`{"b": 2, "a": 1}`, `{"a":1,"b":2}`, `{"b": 2, "a": 1}`},
		{"north", `{"result":"north"}`, "north"},
		{"", `{"a":1}`, `{"a":1}`},
	} {
		if got := resultText([]mcp.Content{&mcp.TextContent{Text: tt.text}}, rawjson.MustParse(tt.structured)); got != tt.want {
			t.Errorf("got %q, want %q", got, tt.want)
		}
	}
}
