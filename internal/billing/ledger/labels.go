package ledger

import (
	"slices"
	"strings"

	"drover/internal/billing"
)

// Dimension is something that requests are grouped or filtered by.
type Dimension string

// The dimensions. Day and Hour come from a request's time, and the rest are its labels.
const (
	Model    Dimension = "model"
	Key      Dimension = "key"
	Team     Dimension = "team"
	Provider Dimension = "provider"
	Tier     Dimension = "tier"
	Prompt   Dimension = "prompt"
	User     Dimension = "user"
	Tag      Dimension = "tag"
	Route    Dimension = "route"
	Task     Dimension = "task"
	Day      Dimension = "day"
	Hour     Dimension = "hour"
)

// Labels lists the dimensions that a Filter can match.
var Labels = [...]Dimension{Model, Key, Team, Provider, Tier, Prompt, User, Tag, Route, Task}

// labelColumns names the column of each label in the totals.
var labelColumns = [len(Labels)]string{"model", "key_name", "team", "provider", "tier", "prompt", "end_user", "tag", "route", "task"}

// Places in Labels. Those after the tag are only in the table route_totals.
const userLabel, tagLabel = 6, 7

// maxLabel keeps a row's labels within what PostgreSQL can index.
const maxLabel = 256

// appendLabels writes a line of name=value for each label that r has, after an
// empty first line. So any label can be found by searching for its labelLine.
func appendLabels(dst []byte, r *billing.Record, tags []string) []byte {
	dst = append(dst, '\n')
	for i, value := range [tagLabel]string{r.Model, r.Key, r.Team, r.Provider, r.Tier, r.Prompt, r.User} {
		dst = appendLabel(dst, Labels[i], value)
	}
	for _, tag := range tags {
		dst = appendLabel(dst, Tag, tag)
	}
	return appendLabel(appendLabel(dst, Route, r.Route), Task, r.Task)
}

func appendLabel(dst []byte, name Dimension, value string) []byte {
	if value == "" {
		return dst
	}
	dst = append(append(dst, name...), '=')
	return append(append(dst, cleanLabel(value)...), '\n')
}

func labelLine(name Dimension, value string) string {
	return string(appendLabel([]byte{'\n'}, name, value))
}

// cleanLabel makes a client's text safe to store, since one value that the
// database refused would hold up every record behind it.
func cleanLabel(value string) string {
	value = strings.Map(func(r rune) rune {
		if r < ' ' {
			return '\uFFFD'
		}
		return r
	}, value)
	if len(value) > maxLabel {
		return strings.ToValidUTF8(value[:maxLabel], "")
	}
	return value
}

// parseLabels reads what appendLabels wrote. A request without tags has one empty tag.
func parseLabels(text string) (values [len(Labels)]string, tags []string) {
	for line := range strings.SplitSeq(text, "\n") {
		name, value, _ := strings.Cut(line, "=")
		if i := slices.Index(Labels[:], Dimension(name)); i == tagLabel {
			tags = append(tags, value)
		} else if i >= 0 {
			values[i] = value
		}
	}
	if tags == nil {
		return values, []string{""}
	}
	slices.Sort(tags)
	return values, slices.Compact(tags)
}
