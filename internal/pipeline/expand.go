package pipeline

import (
	"context"
	"slices"

	"drover/internal/chat"
	"drover/internal/router"
)

// additions is what a request's "gateway" object asks for.
type additions struct {
	prompt []chat.Message
	tools  []chat.Tool
}

// expand has the guards check the client's request and its additions, joins them, and makes a query for the router.
func (p *Pipeline) expand(ctx context.Context, job *Job, rec *recorder) (query *router.Query, own ownTools, err error) {
	if err := p.openGuard(ctx, job, rec); err != nil {
		return nil, nil, err
	}
	var added additions
	if added.prompt, err = renderPrompt(job, rec); err != nil {
		return nil, nil, err
	}
	if own, err = p.offerTools(ctx, job); err != nil {
		return nil, nil, err
	}
	for _, tool := range own {
		added.tools = append(added.tools, tool.Definition)
	}
	req, added, err := rec.guard.checkRequest(ctx, job, added)
	if err != nil {
		return nil, nil, err
	}
	if added.prompt != nil {
		req = req.With(slices.Concat(added.prompt, req.Messages))
	}
	if len(job.Options.Tools) > 0 {
		if req, err = withTools(req, added.tools); err != nil {
			return nil, nil, err
		}
	}
	if query, err = router.NewQuery(job.Config, job.Caller, req, job.Arrived); err != nil {
		return nil, nil, err
	}
	query.Session = job.Session
	return query, own, nil
}

func renderPrompt(job *Job, rec *recorder) ([]chat.Message, error) {
	name := job.Options.Prompt
	if name == "" {
		return nil, nil
	}
	template := job.Config.Prompt(name)
	if template == nil {
		return nil, chat.Invalid("gateway.prompt", "names %.80q, which is not a configured prompt", name)
	}
	rec.Prompt = template.Name + "@" + template.Version
	text, err := template.Render(job.Options.Variables)
	return []chat.Message{chat.NewText(chat.System, text)}, err
}

func (p *Pipeline) offerTools(ctx context.Context, job *Job) (ownTools, error) {
	if len(job.Options.Tools) == 0 {
		return nil, nil
	}
	if job.Request.Choices > 1 {
		return nil, chat.Invalid("n", "must be 1 when the gateway runs tools")
	}
	return p.Tools.Offer(ctx, job.Config, job.Caller.Key, job.Options.Tools)
}

func withTools(client *chat.Request, own []chat.Tool) (*chat.Request, error) {
	req := *client
	req.Tools = slices.Clip(req.Tools)
	for _, tool := range own {
		if req.Tool(tool.Name) != nil {
			return nil, chat.Invalid("gateway.tools", "has %q, which is also the name of one of the request's own tools", tool.Name)
		}
		req.Tools = append(req.Tools, tool)
	}
	if req.Choice.Mode == chat.ChoiceNamed && req.Tool(req.Choice.Name) == nil {
		return nil, chat.Invalid("tool_choice", "names the tool %.80q, which the request does not offer", req.Choice.Name)
	}
	return &req, nil
}
