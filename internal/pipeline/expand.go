package pipeline

import (
	"context"
	"slices"

	"drover/internal/chat"
)

// expand adds to the client's request what its "gateway" object asks for.
func (x *exchange) expand(ctx context.Context) error {
	x.request = x.Request
	if x.Options.Prompt == "" && len(x.Options.Tools) == 0 {
		return nil
	}
	if x.Request.API == chat.Embeddings {
		return chat.Invalid("gateway", "cannot add a prompt or tools to embeddings")
	}
	req := *x.Request
	x.request = &req
	if err := x.addPrompt(&req); err != nil {
		return err
	}
	return x.addTools(ctx, &req)
}

func (x *exchange) addPrompt(req *chat.Request) error {
	if x.Options.Prompt == "" {
		return nil
	}
	template := x.Config.Prompt(x.Options.Prompt)
	if template == nil {
		return chat.Invalid("gateway.prompt", "names %.80q, which is not a configured prompt", x.Options.Prompt)
	}
	x.record.Prompt = template.Name + "@" + template.Version
	text, err := template.Render(x.Options.Variables)
	req.Messages = slices.Concat([]chat.Message{chat.NewText(chat.System, text)}, req.Messages)
	return err
}

func (x *exchange) addTools(ctx context.Context, req *chat.Request) (err error) {
	if len(x.Options.Tools) == 0 {
		return nil
	}
	if req.Choices > 1 {
		return chat.Invalid("n", "must be 1 when the gateway runs tools")
	}
	if x.ownTools, err = x.Tools.Offer(ctx, x.Config, x.Key, x.Options.Tools); err != nil {
		return err
	}
	req.Tools = slices.Clip(req.Tools)
	for _, tool := range x.ownTools {
		if req.Tool(tool.Definition.Name) != nil {
			return chat.Invalid("gateway.tools", "has %q, which is also the name of one of the request's own tools", tool.Definition.Name)
		}
		req.Tools = append(req.Tools, tool.Definition)
	}
	if req.Choice.Mode == chat.ChoiceNamed && req.Tool(req.Choice.Name) == nil {
		return chat.Invalid("tool_choice", "names the tool %.80q, which the request does not offer", req.Choice.Name)
	}
	return nil
}
