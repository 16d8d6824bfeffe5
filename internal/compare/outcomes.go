package compare

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"drover/internal/router/training"
	"drover/internal/server/completions"
)

// Outcomes is a file of the rows that training reads. The first model is the weak
// one, and the last the strong one. Rows are paid for, so the file only ever grows.
type Outcomes struct {
	// Added counts this run's rows.
	Added int

	file         *os.File
	weak, strong string
}

// OpenOutcomes opens or makes the file, and returns the cases that it does not hold yet.
func OpenOutcomes(path string, o Options, cases []*Case) (_ *Outcomes, left []*Case, err error) {
	ungraded := slices.IndexFunc(cases, func(c *Case) bool { return !c.given() })
	switch {
	case len(o.Models) < 2:
		return nil, nil, errors.New("outcome rows need two models: the weak one first, and the strong one last")
	case strings.HasSuffix(path, ".gz"):
		return nil, nil, fmt.Errorf("%s: outcome rows are written as plain text, so name a .jsonl file", path)
	case ungraded >= 0 && o.Judge == "":
		return nil, nil, fmt.Errorf(`%s: an outcome row needs a grade: give "expected" or "expected_calls", or name a --judge`, cases[ungraded].Place)
	}
	out := &Outcomes{weak: o.Models[0], strong: o.Models[len(o.Models)-1]}
	if out.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return nil, nil, err
	}
	held, err := out.held()
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("cannot add to the outcomes: %w", err), out.Close())
	}
	for _, c := range cases {
		if id := identity(out.row(c)); held[id] > 0 {
			held[id]-- // A prompt may be listed twice, to be sampled twice.
		} else {
			left = append(left, c)
		}
	}
	return out, left, nil
}

// held counts the file's rows by their identity.
func (o *Outcomes) held() (map[[sha256.Size]byte]int, error) {
	info, err := o.file.Stat()
	if err != nil || info.Size() == 0 {
		return nil, err
	}
	rows, err := training.Read(completions.Dialect.Decode, o.file.Name())
	if err != nil {
		return nil, err
	}
	var last [1]byte
	if _, err := o.file.ReadAt(last[:], info.Size()-1); err != nil || last[0] != '\n' {
		return nil, errors.Join(err, fmt.Errorf("%s must be UTF-8, and end with a line break", o.file.Name()))
	}
	held := map[[sha256.Size]byte]int{}
	for _, row := range rows {
		held[identity(row)]++
	}
	return held, nil
}

// identity leaves out the id, which is a line's number and moves as the prompts are edited.
func identity(row training.Row) [sha256.Size]byte {
	text := bytes.NewBufferString(row.WeakModel + "\n" + row.StrongModel + "\n")
	_, _ = json.Compact(text, row.Messages), json.Compact(text, row.Tools) // Only absent tools fail, and add nothing.
	return sha256.Sum256(text.Bytes())
}

func (o *Outcomes) row(c *Case) training.Row {
	return training.Row{ID: c.ID, Set: c.Set, Messages: c.messages.Raw(), Tools: c.tools.Raw(), WeakModel: o.weak, StrongModel: o.strong}
}

// Add writes a result's row, unless a failure left one of the two models without a grade.
func (o *Outcomes) Add(result *Result) error {
	weak, strong := result.Replies[0].Score, result.Replies[len(result.Replies)-1].Score
	if weak == nil || strong == nil {
		return nil
	}
	row := o.row(result.of)
	row.Weak, row.Strong = *weak, *strong
	if err := training.Write(o.file, row); err != nil {
		return err
	}
	o.Added++
	return nil
}

// Close closes the file.
func (o *Outcomes) Close() error { return o.file.Close() }
