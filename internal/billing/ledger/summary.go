package ledger

// memberWords hold a bit for each request of a block.
const memberWords = blockRows / 64

// termSummary is what a block knows of its requests that have one term.
type termSummary struct {
	latency, cost extremes
	// members tells whether two terms meet in one request, or only in the block.
	members [memberWords]int64
}

// extremes are the least of some values, the greatest, and the greatest but one.
type extremes struct {
	min, second, max int64
	count            int
}

func (e *extremes) add(value int64) {
	switch e.count++; e.count {
	case 1:
		e.min, e.second, e.max = value, value, value
	case 2:
		e.min, e.max = min(e.min, value), max(e.max, value)
		e.second = e.min
	default:
		e.min, e.second, e.max = min(e.min, value), max(e.second, min(e.max, value)), max(e.max, value)
	}
}

func summarize(rows []indexedRow) map[string]*termSummary {
	byTerm := map[string]*termSummary{}
	for i, r := range rows {
		for _, term := range r.terms() {
			s := byTerm[term]
			if s == nil {
				s = new(termSummary)
				byTerm[term] = s
			}
			s.latency.add(r.latency)
			s.cost.add(r.cost)
			s.members[i/64] |= 1 << (i % 64)
		}
	}
	return byTerm
}
