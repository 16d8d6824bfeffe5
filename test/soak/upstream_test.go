//go:build soak

package soak

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"drover/test/harness"
)

// mostTokens bounds a call's prompt, and its reply.
const mostTokens = 64

type tokens struct{ prompt, completion int64 }

// upstream is a model that keeps its own count of each call's tokens.
type upstream struct {
	url    string
	faulty atomic.Bool
	open   atomic.Int64
	// counted maps a call's number, which is its question, to its tokens.
	counted sync.Map
}

func newUpstream(t *testing.T) *upstream {
	u := &upstream{}
	u.url = harness.ServeTLS(t, u)
	return u
}

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	u.open.Add(1)
	defer u.open.Add(-1)
	body, _ := io.ReadAll(r.Body) // A request that was cut short has nobody waiting for it.
	call := gjson.GetBytes(body, "messages.0.content").Int()
	used := tokens{1 + rand.Int64N(mostTokens), 1 + rand.Int64N(mostTokens)}
	u.counted.Store(call, used)

	usage := fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":%d}`, used.prompt, used.completion)
	begin, end := harness.Steps(), harness.JSON(200, `{"choices":[{"message":{"content":"Hello"},"finish_reason":"stop"}],`+usage+`}`)
	if gjson.GetBytes(body, "stream").Bool() {
		begin = harness.Events(`{"choices":[{"delta":{"content":"Hello"}}]}`)
		end = harness.Events(`{"choices":[{"delta":{},"finish_reason":"stop"}]}`, `{"choices":[],`+usage+`}`, "[DONE]")
	}
	middle := thinks(100 * time.Millisecond)
	if u.faulty.Load() {
		trickle := harness.Steps(thinks(time.Second), begin, thinks(time.Second), begin)
		middle = []harness.Answer{harness.Reset, harness.Until(nil), trickle, middle}[rand.IntN(4)]
	}
	harness.Steps(begin, middle, end)(w, &harness.Seen{Request: r})
}

// thinks keeps calls open for long enough that every fault catches some.
func thinks(d time.Duration) harness.Answer {
	return func(http.ResponseWriter, *harness.Seen) { time.Sleep(d) }
}
