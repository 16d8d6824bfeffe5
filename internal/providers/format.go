package providers

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

func (c *Call) enforces(schema rawjson.Value) bool {
	return !c.Endpoint.Traits.NoSchema && (c.Native || c.codec.ValidSchema == nil || c.codec.ValidSchema(schema))
}

// instructFormat asks in words for structured output that the upstream has no field for.
func (c *Call) instructFormat() {
	format := c.Request.Format
	instruction := "Reply with one JSON object and nothing else: no prose, and no code fence."
	barred := c.Endpoint.Traits.NoFormatWithTools && len(c.Request.Tools) > 0
	jsonMode := c.codec.JSONMode && !barred
	switch {
	case format.Kind == chat.FormatSchema && (barred || !c.enforces(format.Schema)):
		instruction += " It must be valid against this JSON Schema:\n" + string(format.Schema.Or(chat.NoParameters).Raw())
		if len(format.Description) > 0 {
			instruction += "\n" + format.Description.String()
		}
	case format.Kind != chat.FormatJSON || jsonMode:
		return
	}
	req := c.Request.WithFormat(chat.FormatText)
	if jsonMode {
		req = req.WithFormat(chat.FormatJSON)
	}
	messages := slices.Insert(slices.Clone(req.Messages), chat.LeadingSystem(req.Messages), chat.NewText(chat.System, instruction))
	c.Request, c.Instructed = req.With(messages), true
	c.Notes.Note("response_format", "instruction")
}
