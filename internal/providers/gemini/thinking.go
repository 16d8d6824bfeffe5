package gemini

import (
	"strconv"
	"strings"

	"drover/internal/chat"
)

const (
	// Every model that takes a budget takes one in this range.
	leastBudget, mostBudget = 512, 24576
	// dynamicBudget lets the model decide.
	dynamicBudget = -1
)

// thinking writes nothing unless the client spoke of reasoning, so the model's default holds.
func (e *encoder) thinking() {
	asked := e.Request.Reasoning
	switch style := e.traits.Thinking; {
	case !asked.On() && !asked.Off(), asked.Off() && style == chat.NoThinking:
		return
	case style == chat.NoThinking, asked.Off() && style == "": // An unknown model may refuse a budget of 0.
		e.Notes.Note("reasoning_effort", "dropped")
		return
	}
	e.w.Key("thinkingConfig").Object()
	if asked.On() && (!e.Native || e.own.Get("generationConfig").Get("thinkingConfig").Get("includeThoughts").Bool()) {
		e.w.Literal(`"includeThoughts":true`)
	}
	if e.traits.Thinking != chat.EffortThinking {
		e.w.Key("thinkingBudget").Int(e.budget(asked))
	} else if asked.AsEffort() != "" {
		e.w.Key("thinkingLevel").String(strings.ToUpper(e.level(asked)))
	}
	e.w.EndObject()
}

func (e *encoder) budget(asked chat.Reasoning) int {
	switch {
	case asked.AsEffort() == "":
		return dynamicBudget
	case asked.Off() && !e.traits.AlwaysThinks:
		return 0
	}
	budget := min(max(asked.AsBudget(), leastBudget), mostBudget)
	if budget != asked.AsBudget() {
		e.Notes.Note("thinking_budget", strconv.Itoa(budget))
	}
	return budget
}

// commonLevels serves a model whose own levels are not known.
var commonLevels = chat.Traits{Efforts: []string{"low", "high"}}

func (e *encoder) level(asked chat.Reasoning) string {
	traits := e.traits
	if len(traits.Efforts) == 0 {
		traits = &commonLevels
	}
	level := traits.NearestEffort(asked.AsEffort())
	if level != asked.Effort {
		e.Notes.Note("reasoning_effort", level)
	}
	return level
}
