// Package jsonl reads files that hold one JSON object a line.
package jsonl

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"drover/internal/rawjson"
)

// maxLine bounds a row, as the gateway bounds a request.
const maxLine = 32 << 20

// Each passes a file's rows to take, which may keep them. A name that ends in .gz is
// unzipped, and blank lines are skipped. An error names the file and the line.
func Each(path string, take func(line int, row rawjson.Value) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var in io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if in, err = gzip.NewReader(file); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	lines := bufio.NewScanner(Text(in))
	lines.Buffer(nil, maxLine)
	n := 1
	for ; lines.Scan(); n++ {
		text := bytes.Clone(bytes.TrimSpace(lines.Bytes()))
		if len(text) == 0 {
			continue
		}
		row, err := parse(text)
		if err == nil {
			err = take(n, row)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, n, cmp.Or(lines.Err(), err)) // A failed read leaves half a line.
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s:%d: %w", path, n, err)
	}
	return nil
}

// Text decodes a file by its byte order mark, if it has one.
func Text(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

func parse(text []byte) (rawjson.Value, error) {
	const rule = "a row must be one JSON object on one line"
	row, err := rawjson.Parse(text)
	switch {
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return row, errors.New("the text is not UTF-8; save the file as UTF-8")
	case err != nil:
		return row, fmt.Errorf("%s: %w", rule, err)
	case row.Kind() != rawjson.Object:
		return row, errors.New(rule)
	}
	return row, nil
}

// Named reports whether a path ends in .jsonl or .jsonl.gz.
func Named(path string) bool { return strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".jsonl") }

// Name returns a file's name without its directory and endings.
func Name(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".gz"), ".jsonl")
}

// Label reads a member that people write as a string or as a number.
func Label(v rawjson.Value) string {
	if v.Kind() == rawjson.Number {
		return string(v.Raw())
	}
	return v.String()
}
