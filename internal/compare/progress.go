package compare

import (
	"fmt"
	"io"
	"strings"

	"drover/internal/billing"
)

// Progress shows how far a run is: one redrawn bar on a terminal, and a line for each tenth elsewhere.
type Progress struct {
	Out      io.Writer
	Terminal bool
	Total    int

	done int
}

// Start shows the empty bar.
func (p *Progress) Start() {
	if p.Terminal {
		fmt.Fprint(p.Out, p.bar(billing.Known(0)))
	}
}

// Step counts a finished case.
func (p *Progress) Step(spent billing.Cost) {
	switch p.done++; {
	case p.Terminal:
		fmt.Fprint(p.Out, "\r"+p.bar(spent))
	case p.Total > 1 && 10*p.done/p.Total > 10*(p.done-1)/p.Total:
		fmt.Fprintln(p.Out, p.bar(spent))
	}
}

// End takes the bar off a terminal.
func (p *Progress) End() {
	if p.Terminal {
		fmt.Fprint(p.Out, "\r\x1b[K")
	}
}

func (p *Progress) bar(spent billing.Cost) string {
	const width = 30
	return fmt.Sprintf("[%-*s] %d/%d, spent %s", width, strings.Repeat("#", width*p.done/max(p.Total, 1)), p.done, p.Total, dollars(spent))
}
