package anthropic

import (
	"bytes"
	"cmp"
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// The types of the thinking setting.
const (
	budgeted = "enabled"
	adaptive = "adaptive"
	disabled = "disabled"
)

const minBudget = 1024

// thinking is the reasoning settings to send. Empty ones are left out.
type thinking struct {
	kind   string
	budget int
	effort string
}

func (t thinking) on() bool { return t.kind != "" && t.kind != disabled }

// chooseThinking fits what the client asked for to what the model and the history allow.
func (e *encoder) chooseThinking() thinking {
	asked := e.askedThinking()
	t := e.inModelsStyle(asked)
	if t.kind == budgeted {
		t.budget = max(t.budget, minBudget)
		if t.budget >= e.maxTokens {
			t.budget = max(e.maxTokens*3/4, minBudget) // The rest is for the answer.
		}
		if t.budget >= e.maxTokens || e.openTurnLacksThinking() {
			t.kind, t.budget = "", 0
		}
	}
	t.effort = e.supportedEffort(t.effort)

	switch {
	case asked.on() && !t.on():
		e.Notes.Note("thinking", disabled)
	case asked.kind == disabled && e.traits.AlwaysThinks:
		e.Notes.Note("thinking", "always_on")
	case t.kind == adaptive && asked.kind == budgeted:
		e.Notes.Note("thinking", adaptive)
	case t.kind == budgeted && t.budget != asked.budget && (e.Native && !e.Request.Reasoning.ByDefault || asked.budget > 0):
		e.Notes.Note("thinking", "budget_changed")
	}
	if asked.effort != "" && t.effort != asked.effort && (e.Native || t.effort != "") {
		e.Notes.Note("reasoning_effort", cmp.Or(t.effort, "dropped"))
	}
	return t
}

func (e *encoder) askedThinking() thinking {
	switch r := e.Request.Reasoning; {
	case e.Native && !r.ByDefault: // Here an effort does not turn thinking on.
		return thinking{e.own.Get("thinking").Get("type").String(), r.Budget, e.own.Get("output_config").Get("effort").String()}
	case r.Off():
		return thinking{kind: disabled}
	case r.Budget > 0:
		return thinking{budgeted, r.Budget, r.Effort}
	case r.On():
		return thinking{kind: adaptive, effort: r.Effort}
	}
	return thinking{}
}

func (e *encoder) inModelsStyle(t thinking) thinking {
	asked, style := e.Request.Reasoning, e.traits.Thinking
	switch {
	case style == chat.NoThinking:
		return thinking{}
	case t.kind == disabled && e.traits.AlwaysThinks:
		return thinking{effort: cmp.Or(t.effort, "low")}
	case t.on() && style == chat.BudgetThinking:
		t.kind, t.budget = budgeted, asked.AsBudget()
	case t.kind == budgeted && style == chat.AdaptiveThinking && (!e.Native || e.traits.NoSampling):
		// The adaptive models that still take sampling still take a budget too.
		return thinking{kind: adaptive, effort: asked.AsEffort()}
	}
	return t
}

func (e *encoder) supportedEffort(effort string) string {
	known := len(e.traits.Efforts) > 0
	switch {
	case effort == "", e.traits.Thinking == chat.BudgetThinking && (!e.Native || !known):
		return ""
	case effort == "minimal":
		effort = "low"
	}
	return e.traits.NearestEffort(effort)
}

// openTurnLacksThinking reports whether the model is in the middle of a turn that
// does not begin with a signed block. Budgeted thinking refuses that.
func (e *encoder) openTurnLacksThinking() (lacks bool) {
	for _, m := range slices.Backward(e.history) {
		if m.role == chat.Assistant {
			lacks = !m.has(chat.ThinkingPart)
		} else if m.role == chat.User && !m.has(chat.ResultPart) && m.startsTurn {
			break
		}
	}
	return lacks
}

func (e *encoder) writeThinking() {
	t, own := e.thinking, e.own.Get("thinking")
	if t.kind == "" {
		return
	}
	if own.Get("type").Is(t.kind) && own.Get("budget_tokens").Int() == t.budget {
		e.w.Key("thinking").Value(own)
		return
	}
	e.w.Key("thinking").Object().Key("type").String(t.kind)
	if t.kind == budgeted {
		e.w.Key("budget_tokens").Int(t.budget)
	}
	if t.kind == adaptive && !e.Native {
		e.w.Literal(`"display":"summarized"`) // Or the client that asked for reasoning sees none.
	}
	e.w.MembersOf(own, "type", "budget_tokens").EndObject()
}

// contextManagement leaves out the edits that clear thinking once the gateway has
// turned thinking off, since they are refused without it.
func (e *encoder) contextManagement() {
	if slices.Contains(e.host.Drops, "context_management") {
		return
	}
	own := e.own.Get("context_management")
	if !own.IsSet() || e.thinking.on() || !e.askedThinking().on() {
		e.w.Optional("context_management", own)
		return
	}
	e.w.Key("context_management").Object().MembersOf(own, "edits").Key("edits").Array()
	for _, edit := range own.Get("edits").Items() {
		if clearsThinking(edit) {
			e.Notes.Note("context_management.clear_thinking", "dropped")
		} else {
			e.w.Value(edit)
		}
	}
	e.w.EndArray().EndObject()
}

func clearsThinking(edit rawjson.Value) bool {
	return bytes.HasPrefix(edit.Get("type").Text(), []byte("clear_thinking"))
}
