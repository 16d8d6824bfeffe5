// Package training fits and judges the learned router on outcome rows.
package training

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"drover/internal/chat"
	"drover/internal/jsonl"
	"drover/internal/rawjson"
)

// maxRows bounds training, which keeps every row and its features in memory.
const maxRows = 500_000

// Decoder reads the body of a Chat Completions request, as the gateway does.
type Decoder func(body rawjson.Value) (*chat.Request, *chat.Error)

// Row is one prompt, and how well a weak and a strong model answered it, from 0 to 1.
type Row struct {
	ID  string `json:"id"`
	Set string `json:"set"`
	// Messages and Tools are those of a Chat Completions request.
	Messages    json.RawMessage `json:"messages"`
	Tools       json.RawMessage `json:"tools,omitempty"`
	Weak        float64         `json:"weak"`
	Strong      float64         `json:"strong"`
	WeakModel   string          `json:"weak_model"`
	StrongModel string          `json:"strong_model"`

	// decode is set by Read. A decoded request is several times its text, so a row does not keep one.
	decode Decoder
}

// Write writes a row as one line.
func Write(w io.Writer, row Row) error {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	return out.Encode(row)
}

// request decodes the row's prompt as the gateway would.
func (r *Row) request() (*chat.Request, error) {
	w := new(rawjson.Writer).Object().Key("model").String("any")
	if len(r.Messages) > 0 {
		w.Key("messages").Raw(r.Messages)
	}
	if len(r.Tools) > 0 {
		w.Key("tools").Raw(r.Tools)
	}
	body, err := rawjson.Parse(w.EndObject().Bytes())
	if err != nil {
		return nil, err
	}
	req, fault := r.decode(body)
	if fault != nil {
		return nil, fault
	}
	return req, nil
}

// Read reads files of rows, and the .jsonl and .jsonl.gz files in directories.
// A row that names no set is in the set of its file's name.
func Read(decode Decoder, paths ...string) (rows []Row, err error) {
	for _, path := range paths {
		files, err := rowFiles(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			err := jsonl.Each(file, func(_ int, v rawjson.Value) error {
				if len(rows) == maxRows {
					return fmt.Errorf("there are more than %d rows; use a sample of them", maxRows)
				}
				row, err := readRow(v, decode)
				row.Set = cmp.Or(row.Set, jsonl.Name(file))
				rows = append(rows, row)
				return err
			})
			if err != nil {
				return nil, err
			}
		}
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("found no rows in %s", strings.Join(paths, ", "))
	}
	return rows, nil
}

func rowFiles(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil // Opening it says what is wrong.
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if jsonl.Named(entry.Name()) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no .jsonl or .jsonl.gz file", path)
	}
	return files, err
}

func readRow(v rawjson.Value, decode Decoder) (row Row, err error) {
	row = Row{
		ID: jsonl.Label(v.Get("id")), Set: jsonl.Label(v.Get("set")), Messages: v.Get("messages").Raw(), Tools: v.Get("tools").Raw(),
		WeakModel: jsonl.Label(v.Get("weak_model")), StrongModel: jsonl.Label(v.Get("strong_model")), decode: decode,
	}
	if row.Weak, err = readScore(v, "weak"); err != nil {
		return row, err
	}
	if row.Strong, err = readScore(v, "strong"); err != nil {
		return row, err
	}
	req, err := row.request()
	if err == nil && !slices.ContainsFunc(req.Messages, func(m chat.Message) bool { return m.Role == chat.User }) {
		err = errors.New("messages must hold a user message")
	}
	return row, err
}

func readScore(row rawjson.Value, name string) (float64, error) {
	v := row.Get(name)
	switch {
	case !v.Exists():
		return 0, fmt.Errorf("%s is missing: give a number from 0 to 1, or true or false", name)
	case v.Kind() == rawjson.Bool && v.Bool():
		return 1, nil
	case v.Kind() == rawjson.Bool:
		return 0, nil
	}
	score, err := strconv.ParseFloat(jsonl.Label(v), 64)
	if err != nil || !(score >= 0 && score <= 1) {
		return 0, fmt.Errorf("%s must be a number from 0 to 1, or true or false, not %.40s", name, v.Raw())
	}
	return score, nil
}
