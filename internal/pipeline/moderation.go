package pipeline

import (
	"context"
	"errors"
	"net/http"

	"drover/internal/access"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/guards"
	"drover/internal/rawjson"
	"drover/internal/router"
)

// Flagged implements guards.Host. The call is on the job's account, whichever models its key may use.
func (g *guard) Flagged(ctx context.Context, by *config.Guard, texts []string) ([]string, error) {
	job, req := g.rec.job, moderationRequest(by.Model.Name, texts)
	query, err := router.NewQuery(job.Config, access.Principal{Key: &config.Key{Name: job.Caller.Key.Name}}, req, job.Arrived)
	if err != nil {
		return nil, err
	}
	query.Budgeted = job.Caller.Budgeted()
	plan, err := router.Choose(query)
	if err != nil {
		return nil, err
	}
	before := g.rec.Attempts
	answer, err := g.pipeline.Dispatcher.Do(ctx, job.call(query, req, plan.Candidates, g.rec.progress(forGateway)))
	g.rec.moderations += g.rec.Attempts - before
	if err != nil && g.rec.Attempts == before && chat.AsError(err).Status == http.StatusTooManyRequests {
		return nil, guards.Refusal{Err: err}
	}
	if err != nil {
		return nil, err
	}
	for _, reply := range answer.Unsent() {
		if results := reply.Raw.Get("results"); results.Index(0).Get("flagged").Kind() == rawjson.Bool {
			return flaggedCategories(results), nil
		}
	}
	return nil, errors.New("its model gave no verdict")
}

func moderationRequest(model string, texts []string) *chat.Request {
	req := &chat.Request{API: chat.Moderations, Operation: chat.Moderate, Model: model}
	w := new(rawjson.Writer).Object().Key("model").String(model).Key("input").Array()
	for _, text := range texts {
		input := chat.Input{Text: rawjson.Escape(text)}
		w.Text(input.Text)
		req.Inputs, req.Expected.Prompt = append(req.Inputs, input), req.Expected.Prompt+input.Estimate()
	}
	req.Source = rawjson.MustParse(string(w.EndArray().EndObject().Bytes()))
	return req
}

func flaggedCategories(results rawjson.Value) (categories []string) {
	for _, result := range results.Items() {
		if !result.Get("flagged").Bool() {
			continue
		}
		before := len(categories)
		for name, flagged := range result.Get("categories").Members() {
			if flagged.Bool() {
				categories = append(categories, name.String())
			}
		}
		if len(categories) == before {
			categories = append(categories, "flagged")
		}
	}
	return categories
}
