//go:build soak

package soak

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"drover/test/harness"
)

const streamedCalls = 10_000

// neighbour is the key that makes the noise.
type neighbour struct {
	gateway  *harness.Gateway
	database *sql.DB
	// drained is the time up to which it has spent what the metered model's bucket gains.
	drained time.Time
}

func newNeighbour(t *testing.T, g *harness.Gateway, databaseURL string) *neighbour {
	db, err := sql.Open("pgx", databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return &neighbour{gateway: g, database: db, drained: time.Now().Add(-30 * time.Second)}
}

func (n *neighbour) noises() []*noise {
	return []*noise{
		{name: "costly schemas", callers: 4, pause: 500 * time.Millisecond, try: n.costlySchema, wanted: 20},
		{name: "large queued bodies", callers: 1, pause: 4 * time.Second, try: n.largeBodies, wanted: 2},
		{name: "tiny parts", callers: 1, pause: time.Second, try: n.tinyParts, wanted: 2},
		{name: "restored turn memory", callers: 1, pause: time.Second, try: n.restoredTurns, wanted: 2},
		{name: "hopeless calls", callers: 1, pause: 500 * time.Millisecond, try: n.hopelessCall, wanted: 5},
		// First come, first served, these would make a wait of 25 s.
		{name: "a flood", callers: 400, pause: 500 * time.Millisecond, try: n.floodingCall, wanted: 100},
		{name: "a slow tool", callers: 300, pause: 500 * time.Millisecond, try: n.slowTool, wanted: 256},
		{name: "slow searches", callers: 1, pause: 2 * time.Second, try: n.slowSearches, wanted: 2},
		// At 16 a request, these pass the 10,000 that a key may have.
		{name: "unique tags", callers: 4, pause: 50 * time.Millisecond, try: n.uniqueTags, wanted: 700},
		{name: "long streams of calls", callers: 1, pause: time.Second, try: n.longStream, wanted: 2},
	}
}

// send gives the status 0 for a request that was cut short.
func (n *neighbour) send(ctx context.Context, method, path, body string, headers ...string) harness.Reply {
	resp, err := n.gateway.Open(ctx, method, path, body, headers...)
	if err != nil {
		return harness.Reply{}
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		return harness.Reply{}
	}
	return harness.Reply{Status: resp.StatusCode, Header: resp.Header, Body: string(text)}
}

func (n *neighbour) chat(ctx context.Context, body string, headers ...string) harness.Reply {
	return n.send(ctx, http.MethodPost, "/v1/chat/completions", body, headers...)
}

func adjusted(reply harness.Reply, note string) bool {
	return strings.Contains(reply.Header.Get("X-Gateway-Adjusted"), note)
}

// costlySchema is new each time, so that no cache helps.
func (n *neighbour) costlySchema(ctx context.Context) bool {
	properties := make([]string, 4000)
	for i := range properties {
		properties[i] = fmt.Sprintf(`"%d":{}`, i)
	}
	schema := fmt.Sprintf(`{"properties":{%q:{"properties":{%s}}}}`, rand.Text()+strings.Repeat("n", 15_000), strings.Join(properties, ","))
	reply := n.chat(ctx, ask("plain", "go", `,"response_format":{"type":"json_schema","json_schema":{"name":"r","schema":`+schema+`}}`))
	return adjusted(reply, "response_format=unchecked")
}

var largeBody = sync.OnceValue(func() string { return ask("scarce", strings.Repeat("a", 31<<20), "") })

// largeBodies come in waves, and the key's other requests get through in between.
func (n *neighbour) largeBodies(ctx context.Context) bool {
	ctx, hangUp := context.WithTimeout(ctx, 5*time.Second)
	defer hangUp()
	var wave sync.WaitGroup
	var overloaded atomic.Bool
	for range 16 {
		wave.Go(func() {
			if n.chat(ctx, largeBody()).Status == http.StatusServiceUnavailable {
				overloaded.Store(true)
			}
		})
		sleep(ctx, 100*time.Millisecond)
	}
	wave.Wait()
	return overloaded.Load()
}

func (n *neighbour) tinyParts(ctx context.Context) bool {
	const part = `{"type":"text","text":"a"}`
	body := `{"model":"plain","messages":[{"role":"user","content":[` + strings.Repeat(part+",", 400_000) + part + `]}]}`
	return n.chat(ctx, body).Status == http.StatusRequestEntityTooLarge
}

func (n *neighbour) restoredTurns(ctx context.Context) bool {
	history := `{"role":"user","content":"go"}`
	for i := range 3 {
		id := fmt.Sprintf("call_random%dxyz", i)
		n.chat(ctx, ask("thinker", id, ""))
		history += fmt.Sprintf(`,{"role":"assistant","tool_calls":[%s]},{"role":"tool","tool_call_id":%q,"content":"ok"}`, callOf(id), id)
	}
	return adjusted(n.chat(ctx, `{"model":"thinker","messages":[`+history+`]}`), "turn_memory=oldest_left_out")
}

// hopelessCall keeps the bucket, which gains a token a millisecond, half full. It then asks for nearly all of it.
func (n *neighbour) hopelessCall(ctx context.Context) bool {
	now := time.Now()
	if n.chat(ctx, ask("metered", "go", fmt.Sprint(`,"max_tokens":`, now.Sub(n.drained).Milliseconds()))).Status != http.StatusOK {
		return false
	}
	n.drained = now
	ctx, hangUp := context.WithTimeout(ctx, 5*time.Second) // Half of max_wait.
	defer hangUp()
	return n.chat(ctx, ask("metered", "go", `,"max_tokens":59000`)).Status == http.StatusTooManyRequests
}

func (n *neighbour) floodingCall(ctx context.Context) bool {
	return n.chat(ctx, ask("busy", "go", "")).Status == http.StatusTooManyRequests
}

func (n *neighbour) slowTool(ctx context.Context) bool {
	return strings.Contains(n.send(ctx, http.MethodPost, "/v1/tools/slow/call", "{}").Body, "timed out")
}

// slowSearches are made slow by a lock, which outlasts admission's patience and keeps all records in the spool meanwhile.
func (n *neighbour) slowSearches(ctx context.Context) bool {
	var searches sync.WaitGroup
	defer searches.Wait()
	lock, err := n.database.BeginTx(ctx, nil)
	if err != nil {
		return false
	}
	defer lock.Rollback() //nolint:errcheck // It fails only if the lock has gone already.
	if _, err := lock.ExecContext(ctx, "LOCK TABLE requests"); err != nil {
		return false
	}
	for range 12 {
		searches.Go(func() {
			n.send(ctx, http.MethodGet, "/admin/requests?tag=x", "", "Authorization", "Bearer "+harness.AdminKey)
		})
	}
	sleep(ctx, 7*time.Second)
	var stuck int
	err = lock.QueryRowContext(ctx, "SELECT count(*) FROM pg_locks WHERE NOT granted").Scan(&stuck)
	return err == nil && stuck >= 2
}

func (n *neighbour) uniqueTags(ctx context.Context) bool {
	tags := make([]string, 16)
	for i := range tags {
		tags[i] = rand.Text()
	}
	return n.chat(ctx, ask("plain", "go", ""), "X-Gateway-Tags", strings.Join(tags, ",")).Status == http.StatusOK
}

func (n *neighbour) longStream(ctx context.Context) bool {
	reply := n.chat(ctx, ask("caller", "go", `,"stream":true,"tools":[{"type":"function","function":{"name":"f"}}]`))
	return strings.Count(reply.Body, `"arguments"`) >= streamedCalls && strings.Contains(reply.Body, "[DONE]")
}
