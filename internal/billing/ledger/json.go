package ledger

import (
	"encoding/json"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/rawjson"
)

// recordWriter writes what encoding/json would for a Record, without reflection.
type recordWriter struct {
	rawjson.Writer
	scratch [48]byte
}

func (w *recordWriter) record(r *billing.Record) {
	w.Object().Key("id").String(r.ID)
	w.Key("time").Text(r.Time.UTC().AppendFormat(w.scratch[:0], time.RFC3339Nano))
	w.Key("key").String(r.Key)
	w.optional("team", r.Team)
	w.optional("user", r.User)
	w.list("tags", r.Tags)
	w.Key("api").String(string(r.API)).Key("stream").Bool(r.Stream)
	w.Key("requested").String(r.Requested).Key("model").String(r.Model)
	w.optional("provider", r.Provider)
	w.optional("tier", r.Tier)
	w.optional("prompt", r.Prompt)
	w.optional("route", r.Route)
	w.optional("task", r.Task)
	if r.Run != nil {
		run, _ := json.Marshal(r.Run) // A run holds nothing that could fail.
		w.Key("run").Raw(run)
	}
	if r.Retried {
		w.Key("retried").Bool(true)
	}
	w.optional("reply_id", r.ReplyID)
	w.list("tool_calls", r.ToolCalls)
	w.list("reply_names", r.ReplyNames)
	w.Key("status").Int(r.Status)
	w.optional("code", r.Code)
	w.optional("message", r.Message)
	w.optional("remote", r.Remote)
	w.Key("attempts").Int(r.Attempts)
	w.usage(&r.Usage)
	w.money(r)
	w.millis("latency_ms", r.Latency)
	if r.FirstToken != 0 {
		w.millis("first_token_ms", r.FirstToken)
	}
	w.Key("steps").Array()
	for i := range r.Steps {
		w.step(&r.Steps[i])
	}
	w.EndArray()
	if len(r.Findings) > 0 {
		findings, _ := json.Marshal(r.Findings) // Nor do they hold anything that could fail.
		w.Key("findings").Raw(findings)
	}
	w.optional("request_body", r.RequestBody)
	w.optional("reply_body", r.ReplyBody)
	w.EndObject()
}

func (w *recordWriter) money(r *billing.Record) {
	w.cost("cost_usd", r.Cost)
	w.cost("baseline_cost_usd", r.Baseline)
	w.Key("savings").Object()
	w.cost("routing_usd", billing.Known(r.Savings.Routing))
	w.cost("prompt_cache_usd", billing.Known(r.Savings.PromptCache))
	w.cost("response_cache_usd", billing.Known(r.Savings.ResponseCache))
	w.EndObject()
}

func (w *recordWriter) step(s *billing.Step) {
	w.Object().Key("type").String(string(s.Kind))
	w.millis("start_ms", s.Start)
	w.millis("duration_ms", s.Duration)
	w.optional("model", s.Model)
	w.optional("provider", s.Provider)
	w.optional("upstream_model", s.UpstreamModel)
	w.optional("upstream_request_id", s.UpstreamID)
	w.optional("tool", s.Tool)
	if s.Status != 0 {
		w.Key("status").Int(s.Status)
	}
	w.optional("detail", s.Detail)
	if s.Usage != nil {
		w.usage(s.Usage)
	}
	if s.Cost.Known {
		w.cost("cost_usd", s.Cost)
	}
	w.optional("arguments", s.Arguments)
	w.optional("result", s.Result)
	w.EndObject()
}

func (w *recordWriter) usage(u *chat.Usage) {
	w.Key("prompt_tokens").Int(u.Prompt).Key("cached_tokens").Int(u.Cached)
	w.Key("cache_write_tokens").Int(u.CacheWrite)
	if u.LongCacheWrite != 0 {
		w.Key("long_cache_write_tokens").Int(u.LongCacheWrite)
	}
	w.Key("completion_tokens").Int(u.Completion).Key("reasoning_tokens").Int(u.Reasoning)
	for i, count := range u.Fields() {
		if *count != 0 {
			w.Key(chat.ExtraNames[i]).Int(*count)
		}
	}
	w.optional("mode", u.Mode)
	w.optional("region", u.Region)
	w.Key("estimated").Bool(u.Estimated)
}

func (w *recordWriter) optional(name, value string) {
	if value != "" {
		w.Key(name).String(value)
	}
}

func (w *recordWriter) list(name string, values []string) {
	if len(values) == 0 {
		return
	}
	w.Key(name).Array()
	for _, value := range values {
		w.String(value)
	}
	w.EndArray()
}

func (w *recordWriter) cost(name string, c billing.Cost) { w.Key(name).Raw(c.Append(w.scratch[:0])) }

func (w *recordWriter) millis(name string, m billing.Millis) {
	w.Key(name).Raw(m.Append(w.scratch[:0]))
}
