package admin

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"drover/internal/access"
	"drover/internal/billing/ledger"
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/respond"
)

// figure is one of a report's numbers. Its value prints as JSON.
type figure struct {
	name  string
	value any
}

func figures(g ledger.Group) []figure {
	var meanScore any = "null"
	if g.Scored > 0 {
		meanScore = g.MeanScore
	}
	return []figure{
		{"requests", g.Requests},
		{"prompt_tokens", g.PromptTokens},
		{"cached_tokens", g.CachedTokens},
		{"completion_tokens", g.CompletionTokens},
		{"reasoning_tokens", g.ReasoningTokens},
		{"cost_usd", g.Cost},
		{"baseline_cost_usd", g.Baseline},
		{"cache_write_tokens", g.CacheWriteTokens},
		{"errors", g.Errors},
		{"estimated_requests", g.Estimated},
		{"unpriced_requests", g.Unpriced},
		{"routing_savings_usd", g.Savings.Routing},
		{"prompt_cache_savings_usd", g.Savings.PromptCache},
		{"response_cache_savings_usd", g.Savings.ResponseCache},
		{"latency_ms_sum", string(g.Latency.Append(nil))},
		{"first_token_ms_sum", string(g.FirstToken.Append(nil))},
		{"first_token_requests", g.FirstTokenRequests},
		{"feedback_count", g.Scored},
		{"feedback_mean", meanScore},
	}
}

func (a API) usage(w http.ResponseWriter, r *http.Request) error {
	filter, query, err := readQuery(r, "by", "format")
	if err != nil {
		return err
	}
	by, err := readBy(cmp.Or(query.Get("by"), string(ledger.Model)))
	if err != nil {
		return err
	}
	write := writeUsageJSON
	switch query.Get("format") {
	case "", "json":
	case "csv":
		write = writeUsageCSV
	case "xlsx":
		write = writeUsageWorkbook
	default:
		return chat.Invalid("format", "must be json, csv or xlsx")
	}
	groups, err := a.Ledger.Report(r.Context(), by, filter)
	if err != nil {
		return err
	}
	write(w, usageReport{by, groups, a.Access.Snapshot(), access.AdminOf(r.Context())})
	return nil
}

func readBy(names string) (by []ledger.Dimension, err error) {
	for name := range strings.SplitSeq(names, ",") {
		d := ledger.Dimension(strings.TrimSpace(name))
		if !slices.Contains(dimensions, d) {
			return nil, chat.Invalid("by", "has %q, which is not one of %s", name, dimensionNames())
		}
		if !slices.Contains(by, d) {
			by = append(by, d)
		}
	}
	return by, nil
}

func writeUsageJSON(w http.ResponseWriter, u usageReport) {
	var out rawjson.Writer
	out.Object().Key("data").Array()
	for _, g := range u.groups {
		out.Object().Key("group").String(strings.Join(g.Values, ","))
		for i, d := range u.by {
			out.Key(string(d)).String(g.Values[i])
			if metadata := u.metadata(g, i); metadata != nil {
				out.Key(string(d) + "_metadata").Value(entryOf(metadata))
			}
		}
		for _, f := range figures(g) {
			out.Key(f.name).Literal(fmt.Sprint(f.value))
		}
		out.EndObject()
	}
	respond.Raw(w, http.StatusOK, out.EndArray().EndObject().Bytes())
}

// usageTable puts the dimensions last, so the figures keep their columns in every report.
func usageTable(u usageReport) [][]cell {
	header := []cell{{value: "group"}}
	for _, f := range figures(ledger.Group{}) {
		header = append(header, cell{value: f.name})
	}
	for _, d := range u.by {
		header = append(header, cell{value: string(d)})
	}
	rows := [][]cell{header}
	for _, g := range u.groups {
		row := []cell{{value: strings.Join(g.Values, ",")}}
		for _, f := range figures(g) {
			row = append(row, cell{value: strings.TrimPrefix(fmt.Sprint(f.value), "null"), isNumber: true})
		}
		for _, value := range g.Values {
			row = append(row, cell{value: value})
		}
		rows = append(rows, row)
	}
	return u.addMetadata(rows)
}

func writeUsageWorkbook(w http.ResponseWriter, u usageReport) {
	w.Header().Set("Content-Type", workbookType)
	w.Header().Set("Content-Disposition", `attachment; filename="usage.xlsx"`)
	_ = writeWorkbook(w, usageTable(u)) // It fails only when the caller has gone.
}

func writeUsageCSV(w http.ResponseWriter, u usageReport) {
	var rows [][]string
	for _, cells := range usageTable(u) {
		row := make([]string, len(cells))
		for i, c := range cells {
			if row[i] = c.value; !c.isNumber {
				row[i] = textCell(c.value)
			}
		}
		rows = append(rows, row)
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="usage.csv"`)
	_ = csv.NewWriter(w).WriteAll(rows) // It fails only when the caller has gone.
}

// textCell keeps a spreadsheet from running a client's text as a formula.
func textCell(text string) string {
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
