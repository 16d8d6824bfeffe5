package ledger

import (
	"strconv"
	"strings"
	"time"
)

// Filter selects requests. Its zero value selects all.
type Filter struct {
	// From is included and To is not. Either may be zero.
	From, To time.Time
	// Labels holds the values that a request must have.
	Labels map[Dimension]string
	Teams  Teams

	// users, if there are any, confines a report to them.
	users []string
}

// Teams confines a read to the requests that were made in some teams. Nil is no bound, and empty selects nothing.
type Teams []string

// conditions builds a WHERE clause, keeping values out of its text.
type conditions struct {
	terms []string
	args  []any
}

// add requires a term, in which ? stands for value.
func (c *conditions) add(term string, value any) {
	c.terms = append(c.terms, c.bind(term, value))
}

// bind returns a term with value in the place of ?.
func (c *conditions) bind(term string, value any) string {
	c.args = append(c.args, value)
	return strings.ReplaceAll(term, "?", "$"+strconv.Itoa(len(c.args)))
}

// hasLabel finds a label in a row of requests, by the one exact search for a substring that both databases have.
const hasLabel = "replace(labels, ?, '') <> labels"

func (c *conditions) addLabel(name Dimension, value string) { c.add(hasLabel, labelLine(name, value)) }

// addTeams confines rows of requests.
func (c *conditions) addTeams(teams Teams) {
	if teams != nil {
		c.terms = append(c.terms, c.anyTeam(teams, hasLabel, teamLine))
	}
}

// addTeamsOfTotals confines rows of totals.
func (c *conditions) addTeamsOfTotals(teams Teams) {
	if teams != nil {
		c.terms = append(c.terms, c.anyTeam(teams, "team = ?", cleanLabel))
	}
}

// addTeamsOfRuns confines runs. One whose key changed teams on the way sums another team's spend too, and is left out.
func (c *conditions) addTeamsOfRuns(teams Teams) {
	if teams != nil {
		// PostgreSQL would turn an EXISTS into a join that reads every request.
		c.terms = append(c.terms, "(SELECT MIN(CASE WHEN "+c.anyTeam(teams, hasLabel, teamLine)+" THEN 1 ELSE 0 END) FROM requests WHERE run_id = runs.id) <> 0")
	}
}

// anyTeam returns a term that holds if term does for one of the teams, as stored writes it.
func (c *conditions) anyTeam(teams Teams, term string, stored func(team string) string) string {
	if len(teams) == 0 {
		return "FALSE"
	}
	var terms []string
	for _, team := range teams {
		terms = append(terms, c.bind(term, stored(team)))
	}
	return "(" + strings.Join(terms, " OR ") + ")"
}

func teamLine(team string) string { return labelLine(Team, team) }

// list returns the SQL that follows an IN.
func (c *conditions) list(values ...string) string {
	places := make([]string, len(values))
	for i, value := range values {
		places[i] = c.bind("?", value)
	}
	return "(" + strings.Join(places, ", ") + ")"
}

// compare requires some columns to stand to as many values as words do in a dictionary.
func (c *conditions) compare(columns []string, operator string, values ...any) {
	places := make([]string, len(values))
	for i, value := range values {
		places[i] = c.bind("?", value)
	}
	c.terms = append(c.terms, "("+strings.Join(columns, ", ")+") "+operator+" ("+strings.Join(places, ", ")+")")
}

func (c *conditions) clause() string {
	if len(c.terms) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.terms, " AND ")
}
