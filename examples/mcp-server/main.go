// Command mcp-server is a small MCP server to try the gateway's tools with. It
// speaks over stdio, or with -listen over streamable HTTP.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type textArguments struct {
	Text string `json:"text" jsonschema:"the text to count the words of"`
}

func main() {
	listen := flag.String("listen", "", "serve HTTP on this address, such as 127.0.0.1:9100")
	flag.Parse()
	if err := serve(newServer(), *listen); err != nil {
		log.Fatal(err)
	}
}

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "example", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "count_words", Description: "Count the words in a text."},
		func(_ context.Context, _ *mcp.CallToolRequest, in textArguments) (*mcp.CallToolResult, any, error) {
			return say(strconv.Itoa(len(strings.Fields(in.Text)))), nil, nil
		})
	var tickets atomic.Int64
	mcp.AddTool(server, &mcp.Tool{Name: "take_ticket", Description: "Take the next ticket in the queue."},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return say(fmt.Sprintf("ticket %d", tickets.Add(1))), nil, nil
		})
	return server
}

func say(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func serve(server *mcp.Server, address string) error {
	if address == "" {
		return server.Run(context.Background(), &mcp.StdioTransport{})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	return (&http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe()
}
