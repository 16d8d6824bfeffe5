package guards

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"drover/internal/config"
	"drover/internal/guards/detect"
	"drover/internal/rawjson"
	"drover/internal/traces"
)

const (
	maxVerdictBytes = 16 << 20
	// maxKinds bounds the kinds that judges can name, since each is a metric's label for good.
	maxKinds = 256
)

// Services asks the HTTP services of guards. It outlives reloads, and its zero value is ready.
type Services struct {
	mu    sync.Mutex
	kinds map[string]bool
}

// client follows no redirects: where texts go is for the configuration to say.
var client = &http.Client{
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// verdict is a service's answer. spans is by the number of the text.
type verdict struct {
	spans   map[int][]detect.Finding
	flagged bool
}

// ask returns errors that quote neither the address nor the answer, as either may hold a secret.
func (s *Services) ask(ctx context.Context, service *config.Endpoint, texts []*text) (verdict, error) {
	w := new(rawjson.Writer).Object().Key("texts").Array()
	for _, t := range texts {
		w.Text(rawjson.Escape(t.plain))
	}
	ctx, cancel := context.WithTimeout(ctx, service.Timeout)
	defer cancel()
	answer, err := post(ctx, service, w.EndArray().EndObject().Bytes())
	if err != nil && ctx.Err() != nil {
		return verdict{}, fmt.Errorf("it did not answer within %s", service.Timeout)
	}
	if err != nil {
		return verdict{}, err
	}
	return s.readVerdict(answer, texts)
}

func post(ctx context.Context, service *config.Endpoint, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, service.URL, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("its address is not valid")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header["Idempotency-Key"] = nil // It is not sent, and lets the transport try again when an idle connection has closed.
	traces.Propagate(ctx, req.Header)
	maps.Copy(req.Header, service.Headers)
	reply, err := client.Do(req)
	if err != nil {
		return nil, errors.New("it cannot be reached")
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	answer, err := io.ReadAll(io.LimitReader(reply.Body, maxVerdictBytes))
	if err != nil {
		return nil, errors.New("its answer broke off")
	}
	return answer, nil
}

func (s *Services) readVerdict(answer []byte, texts []*text) (verdict, error) {
	var body struct {
		Flagged  *bool
		Findings []struct {
			Text, Start, End int
			Kind             string
		}
	}
	if json.Unmarshal(answer, &body) != nil || body.Flagged == nil && body.Findings == nil {
		return verdict{}, errors.New("its answer is not a JSON object with findings or flagged")
	}
	v, offsets := verdict{spans: map[int][]detect.Finding{}, flagged: body.Flagged != nil && *body.Flagged}, map[int][]int{}
	for i, f := range body.Findings {
		if offsets[f.Text] == nil && 0 <= f.Text && f.Text < len(texts) {
			offsets[f.Text] = characterOffsets(texts[f.Text].plain)
		}
		at := offsets[f.Text]
		if f.Start < 0 || f.End <= f.Start || f.End >= len(at) {
			return verdict{}, fmt.Errorf("its findings[%d] is not a span of one of the texts", i)
		}
		v.spans[f.Text] = append(v.spans[f.Text], detect.Finding{Kind: s.kind(f.Kind), Start: at[f.Start], End: at[f.End]})
	}
	return v, nil
}

// characterOffsets gives the byte at which each code point starts, and then the text's length.
func characterOffsets(text []byte) (offsets []int) {
	for at := range string(text) {
		offsets = append(offsets, at)
	}
	return append(offsets, len(text))
}

var plainKind = regexp.MustCompile(`^[a-z][a-z0-9_/-]{0,39}$`)

// kind makes a judge's word fit for a placeholder and a metric.
func (s *Services) kind(word string) string {
	word = strings.ToLower(word)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.kinds[word] && (len(s.kinds) == maxKinds || !plainKind.MatchString(word)) {
		return "other"
	}
	if s.kinds == nil {
		s.kinds = map[string]bool{}
	}
	s.kinds[word] = true
	return strings.ReplaceAll(word, "/", "_")
}
