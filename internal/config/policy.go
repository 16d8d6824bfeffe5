package config

import (
	"slices"
	"time"
)

// Check says what is done about a model's output that breaks its schema.
type Check string

// The ways to check.
const (
	CheckOff    Check = "off"
	CheckReport Check = "report"
	CheckRepair Check = "repair"
)

// ContextPolicy says what is done with a history that outgrows the window.
type ContextPolicy string

// The context policies.
const (
	Refuse    ContextPolicy = "refuse"
	Trim      ContextPolicy = "trim"
	Summarize ContextPolicy = "summarize"
)

// Policy is how much the gateway does for a request.
type Policy struct {
	ToolArguments, StructuredOutput Check
	Context                         ContextPolicy
	PromptCaching                   bool
	// ResponseCacheTTL is zero when replies are not cached.
	ResponseCacheTTL time.Duration
	MaxToolRounds    int
	// MaxRepeatedCalls is zero when a run may repeat itself.
	MaxRepeatedCalls int
	// SummaryModel is a name that resolves, or empty for the pipeline to choose.
	SummaryModel string
	// StoredResponsesTTL is zero when the gateway stores no responses.
	StoredResponsesTTL time.Duration
}

// PolicyLayer is a policy as one place spells it. A zero field was left out.
type PolicyLayer struct {
	ToolArguments    Check         `json:"tool_arguments,omitzero"`
	StructuredOutput Check         `json:"structured_output,omitzero"`
	Context          ContextPolicy `json:"context,omitzero"`
	PromptCaching    string        `json:"prompt_caching,omitzero"`
	ResponseCache    *lifetime     `json:"response_cache,omitzero"`
	MaxToolRounds    int           `json:"max_tool_rounds,omitzero"`
	MaxRepeatedCalls *int          `json:"max_repeated_calls,omitzero"`
	SummaryModel     string        `json:"summary_model,omitzero"`
	StoredResponses  *lifetime     `json:"stored_responses,omitzero"`
	// Guards add up, and are not overridden: see GuardsFor.
	Guards []string `json:"guards,omitzero"`
}

type lifetime time.Duration

func (l lifetime) MarshalJSON() ([]byte, error) {
	return []byte(`{"ttl":"` + time.Duration(l).String() + `"}`), nil
}

// TopPolicy returns the policy at the top level of the file.
func (c *Config) TopPolicy() PolicyLayer { return c.policy }

// PolicyFor takes each field from the key, else its team, else the route, which
// may be nil, else the top level, else the defaults.
func (c *Config) PolicyFor(key *Key, route *Route) Policy {
	p := Policy{ToolArguments: CheckReport, StructuredOutput: CheckReport, Context: Refuse, PromptCaching: true, MaxToolRounds: 10, StoredResponsesTTL: time.Hour}
	p.overlay(&c.policy)
	if route != nil {
		p.overlay(&route.Policy)
	}
	own := key.Policy
	if team := key.team; team != nil {
		p.overlay(&team.Policy)
		if team.Models != nil && !team.Models.Match(own.SummaryModel) { // Summaries are no way round the team's list.
			own.SummaryModel = ""
		}
	}
	p.overlay(&own)
	return p
}

func (p *Policy) overlay(l *PolicyLayer) {
	override(&p.ToolArguments, l.ToolArguments)
	override(&p.StructuredOutput, l.StructuredOutput)
	override(&p.Context, l.Context)
	override(&p.MaxToolRounds, l.MaxToolRounds)
	override(&p.SummaryModel, l.SummaryModel)
	if l.PromptCaching != "" {
		p.PromptCaching = l.PromptCaching == "auto"
	}
	if l.MaxRepeatedCalls != nil {
		p.MaxRepeatedCalls = *l.MaxRepeatedCalls
	}
	if l.ResponseCache != nil {
		p.ResponseCacheTTL = time.Duration(*l.ResponseCache)
	}
	if l.StoredResponses != nil {
		p.StoredResponsesTTL = time.Duration(*l.StoredResponses)
	}
}

func override[T comparable](field *T, value T) {
	var leftOut T
	if value != leftOut {
		*field = value
	}
}

func readPolicy(n *node) PolicyLayer {
	return PolicyLayer{
		ToolArguments:    choice(n.get("tool_arguments"), "", CheckOff, CheckReport, CheckRepair),
		StructuredOutput: choice(n.get("structured_output"), "", CheckOff, CheckReport, CheckRepair),
		Context:          choice(n.get("context"), "", Refuse, Trim, Summarize),
		PromptCaching:    choice(n.get("prompt_caching"), "", "auto", "off"),
		MaxToolRounds:    n.get("max_tool_rounds").positive(0),
		MaxRepeatedCalls: readRepeats(n.get("max_repeated_calls")),
		SummaryModel:     n.get("summary_model").text(),
		ResponseCache:    readLifetime(n.get("response_cache")),
		StoredResponses:  readLifetime(n.get("stored_responses")),
		Guards:           each(n.get("guards"), (*node).name),
	}
}

func readRepeats(n *node) *int {
	if !n.given() {
		return nil
	}
	times := n.count(0)
	if times == 1 { // That would stop every run at its first call.
		n.mustBe("2 or more, or 0 for no limit")
	}
	return &times
}

func readLifetime(n *node) *lifetime {
	ttl := n.get("ttl")
	if !ttl.given() {
		return nil
	}
	return new(lifetime(ttl.duration(0)))
}

func policyOwners(root *node) []*node {
	return slices.Concat([]*node{root}, root.get("routes").items(), root.get("teams").items(), root.get("keys").items())
}

// checkSummaryModels comes last, since a policy may name any model.
func (c *Config) checkSummaryModels(root *node) {
	for _, owner := range policyOwners(root) {
		if name := owner.get("policy").get("summary_model"); name.given() {
			c.readModelName(name)
		}
	}
}
