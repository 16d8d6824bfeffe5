package providers

import (
	"bytes"
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// billingHeader starts a line that Claude Code puts in its system prompt, and changes with each request.
var billingHeader = []byte("x-anthropic-billing-header:")

// dropBillingHeader keeps that line from all but Anthropic. Elsewhere it means nothing, and no prompt cache would ever hit.
func (c *Call) dropBillingHeader() {
	if c.codec.API == chat.Messages {
		return
	}
	messages := c.Request.Messages
	leading := chat.LeadingSystem(messages)
	system, changed := chat.EditParts(messages[:leading], func(p *chat.Part) *chat.Part {
		if p.Kind != chat.TextPart || !bytes.HasPrefix(p.Text, billingHeader) {
			return nil
		}
		_, rest, _ := bytes.Cut(p.Text.Bytes(), []byte("\n"))
		return &chat.Part{Kind: chat.TextPart, Text: rawjson.Escape(bytes.TrimLeft(rest, "\r\n"))}
	})
	if !changed {
		return
	}
	system = slices.DeleteFunc(system, func(m chat.Message) bool {
		return !m.Source.Exists() && !slices.ContainsFunc(m.Parts, func(p chat.Part) bool { return p.Kind != chat.TextPart || len(p.Text) > 0 })
	})
	c.Request = c.Request.With(slices.Concat(system, messages[leading:]))
	c.Notes.Note("system.billing_header", "dropped")
}

// describeToolMedia puts words in place of a tool's media that the model cannot read.
// An agent resends its history, so a refusal would hold for every later turn.
func (c *Call) describeToolMedia() {
	traits := &c.Endpoint.Traits
	if !traits.NoImages && !traits.NoDocuments {
		return
	}
	describe := func(p *chat.Part) *chat.Part {
		switch {
		case p.Kind == chat.ImagePart && traits.NoImages:
			return &chat.Part{Kind: chat.TextPart, Text: rawjson.Text("[An image was left out: this model cannot read images.]")}
		case p.Kind == chat.DocumentPart && traits.NoDocuments:
			return &chat.Part{Kind: chat.TextPart, Text: rawjson.Text("[A document was left out: this model cannot read documents.]")}
		}
		return nil
	}
	messages, changed := chat.EditParts(c.Request.Messages, func(p *chat.Part) *chat.Part {
		content, changed := chat.Edited(p.Content, describe)
		if !changed {
			return nil
		}
		result := *p
		result.Content = content
		return &result
	})
	if changed {
		c.Request = c.Request.With(messages)
		c.Notes.Note("tool_result.media", "left_out")
	}
}

// MediaType returns the type that inline media really has, and notes a wrong label.
func (c *Call) MediaType(media *chat.Media) string {
	found := media.Type()
	if found != media.MIME {
		c.Notes.Note("media_type", "corrected")
	}
	return found
}
