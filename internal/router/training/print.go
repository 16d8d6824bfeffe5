package training

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"

	"drover/internal/router/learned"
)

// fewRows is the number of rows below which APGR can be off by 0.1 or more.
const fewRows = 500

// Print writes the report as tables.
func (r *Report) Print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s. %d fell back on the tiers score.\n", r.title(), r.FellBack)
	if r.Seen > 0 {
		fmt.Fprintf(w, "Warning: %s. Use new rows, or --out-of-fold.\n", r.seenWarning())
	}
	if r.Pooled.Rows < fewRows {
		fmt.Fprintf(w, "Warning: with fewer than %d rows, these figures are largely chance.\n", fewRows)
	}
	fmt.Fprint(w, "\nSet\tRows\tWeak\tStrong\tAPGR learned\ttiers\trandom\n")
	for _, s := range r.Sets {
		s.print(w)
	}
	r.Pooled.print(w)
	if r.WithinSets != nil {
		fmt.Fprintf(w, "mean within sets\t\t\t\t%s\n", r.WithinSets.cells())
	}
	fmt.Fprint(w, "\nAt the defaults\tlearned keeps\tsaves\ttiers keeps\tsaves\n")
	for _, s := range append(slices.Clone(r.Sets), r.Pooled) {
		if d := s.Defaults; d != nil {
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", s.label(), percent(d.Learned.Kept), percent(d.Learned.Saving), percent(d.Tiers.Kept), percent(d.Tiers.Saving))
		}
	}
	fmt.Fprint(w, "\nQuality\tStrong calls\tAccuracy kept\tSaving learned\ttiers\trandom\n")
	for _, q := range r.Qualities {
		fmt.Fprintf(w, "%.2f\t%s\t%s\t%s\t%s\t%s\n", q.Quality,
			percent(q.StrongCalls), percent(q.Kept), percent(q.Saving), percent(q.TiersSaving), percent(q.RandomSaving))
	}
	fmt.Fprintf(w, "\nEach line's savings are for the same accuracy. %s.\n", r.pricing())
	return w.Flush()
}

// label escapes the set's name, which is the user's text and must not drive the terminal.
func (s SetReport) label() string {
	quoted := strconv.Quote(s.Name)
	return quoted[1 : len(quoted)-1]
}

func (s SetReport) print(w io.Writer) {
	fmt.Fprintf(w, "%s\t%d\t%s\t%s\t%s", s.label(), s.Rows, percent(s.Weak), percent(s.Strong), s.APGR.cells())
	if !s.Counted {
		fmt.Fprint(w, "  (too few rows or too small a gap to count)")
	}
	fmt.Fprintln(w)
}

func (a *APGR) cells() string {
	if a == nil {
		return "-\t-\t-"
	}
	return fmt.Sprintf("%.3f\t%.3f\t0.500", a.Learned, a.Tiers)
}

func (r *Report) title() string { return fmt.Sprintf("%d rows, rated %s", r.Pooled.Rows, r.Method) }

func (r *Report) seenWarning() string {
	return fmt.Sprintf("the weights were trained on %d of these prompts, so the figures are too good", r.Seen)
}

func (r *Report) pricing() string {
	return fmt.Sprintf("The weak model costs %.3g%% of the strong one, and a reply is %d tokens", 100*r.WeakPrice, learned.ReplyTokens)
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
