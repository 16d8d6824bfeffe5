package litellm

import "slices"

// periods maps LiteLLM's durations to the calendar's. It too resets these at midnight, on Monday and on the first.
var periods = map[string]string{"": "total", "1d": "day", "24h": "day", "7d": "week", "1w": "week", "30d": "month", "1mo": "month"}

func readBudget(usd, duration *value) *budget {
	period, known := periods[duration.text()]
	if usd.given() && !known {
		usd.drop("add a budget by hand", "its period, %q, is not a day, a week or a month", duration.text())
		return nil
	}
	amount := usd.positive(func(f float64) float64 { return f })
	if amount == "" {
		return nil
	}
	return &budget{amount, period}
}

func (c *converter) readProviderBudgets(budgets *value) {
	for _, prefix := range budgets.keys() {
		entry := budgets.get(prefix)
		matching := slices.DeleteFunc(slices.Clone(c.out.Providers), func(p *provider) bool { return p.prefix != prefix })
		if len(matching) != 1 {
			entry.drop("give each of them a part of it", "it covers %d providers here, and a budget covers one", len(matching))
			continue
		}
		matching[0].Budget = readBudget(entry.get("budget_limit").or(entry.get("max_budget")), entry.get("time_period").or(entry.get("budget_duration")))
	}
}
