package stored

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/responses"
)

func TestGoingOnWithAChainRenewsAllOfIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		local := cache.NewLocal(1 << 20)
		defer local.Close()
		s, c := New(local, nil), Client{Key: "k", TTL: time.Hour, Hold: func(int) *chat.Error { return nil }}
		step := func(n int) (inherited int, _ error) {
			body := rawjson.MustParse(`{"model":"m","input":"go"}`)
			if n > 0 {
				x, err := s.Expand(t.Context(), c, rawjson.MustParse(fmt.Sprintf(`{"model":"m","input":"go","previous_response_id":"resp_gw_%d"}`, n-1)))
				if err != nil {
					return 0, err
				}
				body, inherited = x.Body, x.Inherited
			}
			req, _ := responses.Dialect.Decode(body)
			reply := fmt.Sprintf(`{"id":"resp_gw_%d","output":[{"id":"msg_gw_%[1]d","role":"assistant","content":"hi"}]}`, n)
			return inherited, s.Keep(t.Context(), c, req, rawjson.MustParse(reply), chat.ProviderAccount{})
		}
		for n := range 4 {
			if inherited, err := step(n); err != nil || inherited != 2*n {
				t.Fatalf("step %d inherited %d items: %v", n, inherited, err)
			}
			time.Sleep(50 * time.Minute)
		}
		if first, _ := s.Find(t.Context(), "k", "resp_gw_0"); first == nil {
			t.Error("the first response is gone")
		}
		time.Sleep(11 * time.Minute)
		if _, err := step(4); err == nil || chat.AsError(err).Code != "previous_response_not_found" || s.Bytes() != 0 {
			t.Errorf("after its end the chain gives %v, and takes %d bytes", err, s.Bytes())
		}
	})
}
