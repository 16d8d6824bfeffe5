package ledger

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"strings"
)

// groupsInMemory spares most reports the disk, which may be full.
const groupsInMemory = 2000

// Export is a finished report in bounded memory. It holds nothing of the database's, so its reader may be slow.
type Export struct {
	first []Group
	// rest has a line of tab-separated values for each further group, and then its counts as varints. No label has a control character.
	rest *os.File
}

// Export is Report for up to limit groups. The caller closes it.
func (l *Ledger) Export(ctx context.Context, by []Dimension, f Filter, limit int) (*Export, error) {
	var (
		e   Export
		out *bufio.Writer
	)
	err := l.eachGroup(ctx, by, f, limit, func(values []string, c *counts) (err error) {
		if len(e.first) < groupsInMemory {
			e.first = append(e.first, c.group(values))
			return nil
		}
		if e.rest == nil {
			if e.rest, err = os.CreateTemp(l.spool.dir, "export"); err != nil {
				return err
			}
			_ = os.Remove(e.rest.Name()) // Without a name, it cannot outlive a crash.
			out = bufio.NewWriter(e.rest)
		}
		row := append(append(out.AvailableBuffer(), strings.Join(values, "\t")...), '\n')
		for _, n := range c {
			row = binary.AppendVarint(row, n)
		}
		_, err = out.Write(row)
		return err
	})
	if err == nil && out != nil {
		err = out.Flush()
	}
	if err != nil {
		e.Close()
		return nil, err
	}
	return &e, nil
}

// Each calls do on every group in order, until one call fails.
func (e *Export) Each(do func(Group) error) error {
	for _, g := range e.first {
		if err := do(g); err != nil {
			return err
		}
	}
	if e.rest == nil {
		return nil
	}
	for in := bufio.NewReader(io.NewSectionReader(e.rest, 0, math.MaxInt64)); ; {
		line, err := in.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		var c counts
		for i := 0; i < len(c) && err == nil; i++ {
			c[i], err = binary.ReadVarint(in)
		}
		if err == nil {
			err = do(c.group(strings.Split(line[:len(line)-1], "\t")))
		}
		if err != nil {
			return err
		}
	}
}

// Close frees the export's space on disk.
func (e *Export) Close() {
	if e.rest != nil {
		_ = e.rest.Close()           // Nothing in it is wanted any more.
		_ = os.Remove(e.rest.Name()) // Windows could not while it was open.
	}
}
