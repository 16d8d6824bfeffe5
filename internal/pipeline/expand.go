package pipeline

import (
	"context"
	"slices"

	"drover/internal/chat"
	"drover/internal/prompts"
	"drover/internal/rawjson"
	"drover/internal/router"
)

// expand adds to the client's request what its "gateway" object asks for, and makes it a query for the router.
func (p *Pipeline) expand(ctx context.Context, job *Job, rec *recorder) (query *router.Query, own ownTools, err error) {
	req := job.Request
	if name := job.Options.Prompt; name != "" {
		template := job.Config.Prompt(name)
		if template == nil {
			return nil, nil, chat.Invalid("gateway.prompt", "names %.80q, which is not a configured prompt", name)
		}
		rec.Prompt = template.Name + "@" + template.Version
		if req, err = withPrompt(req, template, job.Options.Variables); err != nil {
			return nil, nil, err
		}
	}
	if len(job.Options.Tools) > 0 {
		if req.Choices > 1 {
			return nil, nil, chat.Invalid("n", "must be 1 when the gateway runs tools")
		}
		if own, err = p.Tools.Offer(ctx, job.Config, job.Caller.Key, job.Options.Tools); err != nil {
			return nil, nil, err
		}
		if req, err = withTools(req, own); err != nil {
			return nil, nil, err
		}
	}
	if query, err = router.NewQuery(job.Config, job.Caller, req, job.Arrived); err != nil {
		return nil, nil, err
	}
	query.Session = job.Session
	return query, own, nil
}

func withPrompt(req *chat.Request, template *prompts.Template, variables rawjson.Value) (*chat.Request, error) {
	text, err := template.Render(variables)
	return req.With(slices.Concat([]chat.Message{chat.NewText(chat.System, text)}, req.Messages)), err
}

func withTools(client *chat.Request, own ownTools) (*chat.Request, error) {
	req := *client
	req.Tools = slices.Clip(req.Tools)
	for _, tool := range own {
		if req.Tool(tool.Definition.Name) != nil {
			return nil, chat.Invalid("gateway.tools", "has %q, which is also the name of one of the request's own tools", tool.Definition.Name)
		}
		req.Tools = append(req.Tools, tool.Definition)
	}
	if req.Choice.Mode == chat.ChoiceNamed && req.Tool(req.Choice.Name) == nil {
		return nil, chat.Invalid("tool_choice", "names the tool %.80q, which the request does not offer", req.Choice.Name)
	}
	return &req, nil
}
