package chat

import "slices"

// budgets gives each of Efforts its worth in thinking tokens.
var budgets = [...]int{0, 1024, 2048, 8192, 16384, 32768, 65536}

// Off reports whether the client asked for no reasoning.
func (r Reasoning) Off() bool { return r.Effort == "none" }

// On reports whether the client asked for reasoning.
func (r Reasoning) On() bool { return !r.Off() && (r.Enabled || r.Effort != "" || r.Budget > 0) }

// AsEffort returns the client's effort, or the least that covers its budget, or "".
func (r Reasoning) AsEffort() string {
	if r.Effort != "" || r.Budget <= 0 {
		return r.Effort
	}
	i, _ := slices.BinarySearch(budgets[:], r.Budget)
	return Efforts[min(max(i, slices.Index(Efforts, "low")), slices.Index(Efforts, "high"))]
}

// AsBudget returns the client's budget, or its effort's worth. Without either it is that of "medium".
func (r Reasoning) AsBudget() int {
	if r.Budget > 0 {
		return r.Budget
	}
	i := slices.Index(Efforts, r.Effort)
	if i < 0 {
		i = slices.Index(Efforts, "medium")
	}
	return budgets[i]
}

// NearestEffort returns the least effort that the model takes and that is no
// lower than the wanted one, or else its highest.
func (t *Traits) NearestEffort(wanted string) string {
	rank := slices.Index(Efforts, wanted)
	if rank < 0 || len(t.Efforts) == 0 {
		return wanted
	}
	for _, effort := range t.Efforts {
		if slices.Index(Efforts, effort) >= rank {
			return effort
		}
	}
	return t.Efforts[len(t.Efforts)-1]
}
