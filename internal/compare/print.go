package compare

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"drover/internal/billing"
)

// shownFailures bounds the failures that are listed for people. The JSON has all.
const shownFailures = 10

// Print writes the models side by side, after their replies if there was one prompt.
func (r *Report) Print(out io.Writer) error {
	var text strings.Builder
	if r.Prompts == 1 && len(r.Results) == 1 {
		for _, reply := range r.Results[0].Replies {
			reply.print(&text)
		}
	}
	r.printTable(&text)
	fmt.Fprintf(&text, "\n%d of %d prompts finished. Spent in all: %s.\n", len(r.Results), r.Prompts, dollars(r.Spent))
	failures := r.failures()
	for _, failure := range failures[:min(len(failures), shownFailures)] {
		fmt.Fprintln(&text, failure)
	}
	if more := len(failures) - shownFailures; more > 0 {
		fmt.Fprintf(&text, "%d more failed; --json lists all.\n", more)
	}
	_, err := io.WriteString(out, strings.Map(harmless, text.String()))
	return err
}

// harmless keeps a model's or a provider's text from driving the terminal.
func harmless(c rune) rune {
	if c != '\n' && c != '\t' && (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)) {
		return unicode.ReplacementChar
	}
	return c
}

func (r *Reply) print(out io.Writer) {
	if r.Error != "" {
		return
	}
	fmt.Fprintf(out, "== %s\n", r.Model)
	if text := strings.TrimSpace(r.Text); text != "" {
		fmt.Fprintln(out, strings.ReplaceAll(text, "\r\n", "\n"))
	}
	for _, call := range r.Calls {
		arguments, _ := readableJSON(call.Arguments) // They came from JSON.
		fmt.Fprintf(out, "%s(%s)\n", call.Name, arguments)
	}
	if r.Invalid != "" {
		fmt.Fprintf(out, "Invalid: %s\n", r.Invalid)
	}
	fmt.Fprintln(out)
}

func (r *Report) printTable(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	line := func(name string, cell func(Summary) string) {
		for _, s := range r.Models {
			name += "\t" + cell(s)
		}
		fmt.Fprintln(table, name)
	}
	line("", func(s Summary) string { return s.Model })
	line("Answered", func(s Summary) string { return share(s.Answered, len(r.Results)) })
	line("Score", func(s Summary) string {
		if s.Score == nil {
			return "-"
		}
		return fmt.Sprintf("%.1f%% of %d", 100**s.Score, s.Graded)
	})
	line("Latency, median", func(s Summary) string { return seconds(s.Latency.Median) })
	line("Latency, p95", func(s Summary) string { return seconds(s.Latency.Slow) })
	line("First token, median", func(s Summary) string { return seconds(s.FirstToken.Median) })
	line("Tool calls", func(s Summary) string { return strconv.Itoa(s.ToolCalls) })
	line("Valid arguments", func(s Summary) string { return share(s.Valid, s.Calling) })
	line("Input tokens", func(s Summary) string { return strconv.Itoa(s.PromptTokens) })
	line("Output tokens", func(s Summary) string { return strconv.Itoa(s.CompletionTokens) })
	line("Cost", func(s Summary) string { return dollars(s.Cost) })
	_ = table.Flush() // It writes to memory.
}

func (r *Report) failures() (lines []string) {
	for _, result := range r.Results {
		for _, reply := range result.Replies {
			if cause := reply.failure(); cause != "" {
				lines = append(lines, result.of.Place+": "+reply.Model+": "+cause)
			}
		}
	}
	return lines
}

func share(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%d of %d", part, whole)
}

func seconds(m billing.Millis) string {
	if m == 0 {
		return "-"
	}
	return fmt.Sprintf("%.3f s", time.Duration(m).Seconds())
}

func dollars(c billing.Cost) string {
	if !c.Known {
		return "unknown"
	}
	return fmt.Sprintf("$%.6f", c.Amount.Dollars())
}
