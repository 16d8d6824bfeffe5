package admin

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"drover/internal/access"
	"drover/internal/billing/ledger"
	"drover/internal/chat"
	"drover/internal/rawjson"
)

// figure is one of a report's numbers. Its value is JSON.
type figure struct{ name, value string }

func figures(g ledger.Group) []figure {
	count := func(n int64) string { return strconv.FormatInt(n, 10) }
	meanScore := "null"
	if g.Scored > 0 {
		meanScore = fmt.Sprint(g.MeanScore)
	}
	return []figure{
		{"requests", count(g.Requests)},
		{"prompt_tokens", count(g.PromptTokens)},
		{"cached_tokens", count(g.CachedTokens)},
		{"completion_tokens", count(g.CompletionTokens)},
		{"reasoning_tokens", count(g.ReasoningTokens)},
		{"cost_usd", g.Cost.String()},
		{"baseline_cost_usd", g.Baseline.String()},
		{"cache_write_tokens", count(g.CacheWriteTokens)},
		{"errors", count(g.Errors)},
		{"estimated_requests", count(g.Estimated)},
		{"unpriced_requests", count(g.Unpriced)},
		{"routing_savings_usd", g.Savings.Routing.String()},
		{"prompt_cache_savings_usd", g.Savings.PromptCache.String()},
		{"response_cache_savings_usd", g.Savings.ResponseCache.String()},
		{"latency_ms_sum", string(g.Latency.Append(nil))},
		{"first_token_ms_sum", string(g.FirstToken.Append(nil))},
		{"first_token_requests", count(g.FirstTokenRequests)},
		{"feedback_count", count(g.Scored)},
		{"feedback_mean", meanScore},
	}
}

func (a API) usage(w http.ResponseWriter, r *http.Request) error {
	filter, query, err := readQuery(r, "by", "format", "top")
	if err != nil {
		return err
	}
	by, err := readBy(cmp.Or(query.Get("by"), string(ledger.Model)))
	if err != nil {
		return err
	}
	write, limit := writeUsageJSON, ledger.MaxGroups
	switch query.Get("format") {
	case "", "json":
	case "csv":
		write, limit = writeUsageCSV, maxSheetRows-1
	case "xlsx":
		write, limit = writeUsageWorkbook, maxSheetRows-1
	default:
		return chat.Invalid("format", "must be json, csv or xlsx")
	}
	top, err := readInt(query, "top", 1, maxPage)
	if err != nil {
		return err
	}
	report := a.Ledger.Export
	if top > 0 {
		report, limit = a.Ledger.Dearest, top
	}
	groups, err := report(r.Context(), by, filter, limit)
	if err != nil {
		return err
	}
	defer groups.Close()
	if err := write(w, usageReport{by, groups, a.Access.Snapshot(), access.AdminOf(r.Context())}); err != nil {
		panic(http.ErrAbortHandler) // Only a broken reply says that these rows are not all.
	}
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

func writeUsageJSON(w http.ResponseWriter, u usageReport) error {
	w.Header().Set("Content-Type", "application/json")
	// The writer's last call returns the first error.
	out, separator := bufio.NewWriterSize(w, 32<<10), ""
	fmt.Fprint(out, `{"data":[`)
	var row rawjson.Writer
	err := u.groups.Each(func(g ledger.Group) error {
		row.Reset().Object().Key("group").String(strings.Join(g.Values, ","))
		for i, d := range u.by {
			row.Key(string(d)).String(g.Values[i])
			if metadata := u.metadata(g, i); metadata != nil {
				row.Key(string(d) + "_metadata").Value(entryOf(metadata))
			}
		}
		for _, f := range figures(g) {
			row.Key(f.name).Literal(f.value)
		}
		_, _ = out.WriteString(separator)
		_, err := out.Write(row.EndObject().Bytes())
		separator = ","
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprint(out, "]}")
	return out.Flush()
}

// eachRow gives the report as a table with a header. The dimensions follow the figures, so those keep their columns in every report.
func (u usageReport) eachRow(write func([]cell) error) error {
	metadata, err := u.metadataColumns()
	if err != nil {
		return err
	}
	row := []cell{{value: "group"}}
	for _, f := range figures(ledger.Group{}) {
		row = append(row, cell{value: f.name})
	}
	for _, d := range u.by {
		row = append(row, cell{value: string(d)})
	}
	for _, m := range metadata {
		row = append(row, cell{value: string(u.by[m.dimension]) + "_metadata." + m.name})
	}
	if err := write(row); err != nil {
		return err
	}
	return u.groups.Each(func(g ledger.Group) error {
		row = append(row[:0], cell{value: strings.Join(g.Values, ",")})
		for _, f := range figures(g) {
			row = append(row, cell{value: strings.TrimPrefix(f.value, "null"), isNumber: true})
		}
		for _, value := range g.Values {
			row = append(row, cell{value: value})
		}
		for _, m := range metadata {
			row = append(row, cell{value: u.metadata(g, m.dimension)[m.name]})
		}
		return write(row)
	})
}

func writeUsageWorkbook(w http.ResponseWriter, u usageReport) error {
	w.Header().Set("Content-Type", workbookType)
	w.Header().Set("Content-Disposition", `attachment; filename="usage.xlsx"`)
	return writeWorkbook(w, u.eachRow)
}

func writeUsageCSV(w http.ResponseWriter, u usageReport) error {
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="usage.csv"`)
	out := csv.NewWriter(w)
	err := u.eachRow(func(cells []cell) error {
		row := make([]string, len(cells))
		for i, c := range cells {
			if row[i] = c.value; !c.isNumber {
				row[i] = textCell(c.value)
			}
		}
		return out.Write(row)
	})
	out.Flush()
	return cmp.Or(err, out.Error())
}

// textCell keeps a spreadsheet from running a client's text as a formula.
func textCell(text string) string {
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
