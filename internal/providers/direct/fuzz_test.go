//go:build unix

package direct

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

// recording is a connection on which the server has said all that it will.
type recording struct {
	net.Conn
	said *strings.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.said.Read(p) }
func (recording) Close() error                 { return nil }

// A connection that is kept with a byte unread, or part-way through a reply, would give the next caller another's answer.
func FuzzAConnectionIsKeptOnlyAfterExactlyOneWholeReply(f *testing.F) {
	f.Add("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")
	f.Add("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}HTTP/1.1 200 OK\r\n\r\n")
	f.Add("HTTP/1.1 103 Early\r\n\r\nHTTP/1.1 429 No\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\nA: b\r\n\r\n")
	f.Add("HTTP/1.0 200 OK\r\n\r\n{}")
	f.Fuzz(func(t *testing.T, said string) {
		req, server := &http.Request{Method: http.MethodPost}, recording{said: strings.NewReader(said)}
		c, transport := newConn(server), &Transport{sweeping: true}
		resp, err := c.readHead(req) //nolint:bodyclose // reply closes it.
		if err != nil {
			return
		}
		reply := &replyBody{Reader: resp.Body, transport: transport, conn: c, stop: func() bool { return true }, reusable: !resp.Close}
		got, gotErr := io.ReadAll(reply)
		reply.Close()

		in, want := bufio.NewReaderSize(strings.NewReader(said), c.in.Size()), &http.Response{}
		for want.StatusCode < http.StatusOK {
			if want, err = http.ReadResponse(in, req); err != nil { //nolint:bodyclose // It is read from memory.
				t.Fatalf("net/http refuses what was accepted: %v", err)
			}
		}
		body, err := io.ReadAll(want.Body)
		if resp.StatusCode != want.StatusCode || string(got) != string(body) || (gotErr == nil) != (err == nil) {
			t.Fatalf("got %d %q and %v, want %d %q and %v", resp.StatusCode, got, gotErr, want.StatusCode, body, err)
		}
		// stillOpen finds the bytes that are yet in the socket.
		if rest, _ := io.ReadAll(in); len(transport.idle) > 0 && (err != nil || want.Close || len(rest) > server.said.Len()) {
			t.Fatalf("the connection was kept after %v, with %q unread", err, rest)
		}
	})
}
