package cache

import (
	"context"
	"encoding/hex"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/rawjson"
)

const responseVersion = 1

// Response is a reply that can be given again.
type Response struct {
	Model, Provider string
	Reply           chat.Reply
	// Preset is the digest of the model's defaults and extra body, or empty if it had none.
	Preset string
	// Raw is the body of a reply that has no parts, such as embeddings.
	Raw   rawjson.Value
	Usage chat.Usage
	// Baseline is what a hit saves.
	Baseline billing.Cost
}

// Responses caches whole replies under a hash of their request.
type Responses struct {
	Quota *Quota
	store Store
}

// NewResponses returns a response cache on store.
func NewResponses(store Store) *Responses { return &Responses{store: store} }

func responseKey(request []byte) string { return "response:" + hex.EncodeToString(request) }

// Set keeps a response, unless it is larger than a turn may be.
func (c *Responses) Set(ctx context.Context, key string, request []byte, r *Response, ttl time.Duration) error {
	w := new(rawjson.Writer).Object().Key("version").Int(responseVersion).Key("model").String(r.Model).Key("provider").String(r.Provider)
	w.Key("reply_model").String(r.Reply.Model).Key("finish").String(string(r.Reply.Finish.Reason)).Optional("raw", r.Raw)
	w.Key("preset").String(r.Preset)
	writeSeal(w, "native_finish", r.Reply.Finish.Native)
	writeParts(w, "parts", r.Reply.Parts)
	w.Key("prompt_tokens").Int(r.Usage.Prompt).Key("completion_tokens").Int(r.Usage.Completion).Key("baseline_usd").Literal(r.Baseline.String())
	if data := w.EndObject().Bytes(); len(data) <= maxTurnBytes {
		return c.Quota.set(ctx, c.store, turnPrefix(key), responseKey(request), data, ttl)
	}
	return nil
}

// Get returns a request's response, or nil.
func (c *Responses) Get(ctx context.Context, request []byte) (*Response, error) {
	data, err := c.store.Get(ctx, responseKey(request))
	v, _ := rawjson.Parse(data) // What is missing or broken has no version.
	if v.Get("version").Int() != responseVersion {
		return nil, err
	}
	r := &Response{
		Model: v.Get("model").String(), Provider: v.Get("provider").String(), Preset: v.Get("preset").String(), Raw: v.Get("raw"),
		Usage: chat.Usage{Prompt: v.Get("prompt_tokens").Int(), Completion: v.Get("completion_tokens").Int()},
		Reply: chat.Reply{
			Model: v.Get("reply_model").String(), Parts: readParts(v.Get("parts")),
			Finish: chat.Finish{Reason: chat.FinishReason(v.Get("finish").String()), Native: readSeal(v.Get("native_finish"))},
		},
	}
	return r, r.Baseline.UnmarshalJSON(v.Get("baseline_usd").Raw())
}
