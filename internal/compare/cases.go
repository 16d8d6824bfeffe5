// Package compare sends the same prompts to several models through the
// pipeline, and measures and grades their replies.
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"drover/internal/chat"
	"drover/internal/jsonl"
	"drover/internal/rawjson"
	"drover/internal/server/completions"
)

// maxCases bounds a run, which keeps its prompts and replies in memory.
const maxCases = 100_000

// settings are the members of a row that go to the models as they are. Rows from
// data sets have others, which a provider would refuse.
var settings = []string{
	"tool_choice", "parallel_tool_calls", "response_format", "reasoning_effort",
	"temperature", "top_p", "seed", "stop", "max_tokens", "max_completion_tokens",
}

// Case is one prompt, and what a right reply to it holds.
type Case struct {
	ID, Set string
	// Place names the case in messages, as file:line.
	Place string

	row, messages, tools rawjson.Value
	expectation
}

// ReadCases reads a file of prompts. tools is offered by the rows that have none of their own.
func ReadCases(path string, tools rawjson.Value) (cases []*Case, err error) {
	err = jsonl.Each(path, func(line int, row rawjson.Value) error {
		if len(cases) == maxCases {
			return fmt.Errorf("a run takes %d rows at most; split the file", maxCases)
		}
		c, err := newCase(row, tools)
		if err != nil {
			return err
		}
		c.ID, c.Set = cmp.Or(jsonl.Label(row.Get("id")), strconv.Itoa(line)), cmp.Or(jsonl.Label(row.Get("set")), jsonl.Name(path))
		c.Place, cases = path+":"+strconv.Itoa(line), append(cases, c)
		return nil
	})
	if err == nil && len(cases) == 0 {
		err = fmt.Errorf("found no rows in %s", path)
	}
	return cases, err
}

// PromptCase makes a case of one question. expected may be empty.
func PromptCase(prompt, expected string, tools rawjson.Value) (*Case, error) {
	w := new(rawjson.Writer).Object().Key("prompt").String(prompt)
	if expected != "" {
		w.Key("expected").String(expected)
	}
	row, err := rawjson.Parse(w.EndObject().Bytes())
	if err != nil {
		return nil, err
	}
	c, err := newCase(row, tools)
	if err != nil {
		return nil, err
	}
	c.ID, c.Set, c.Place = "1", "prompt", "the prompt"
	return c, nil
}

// ReadTools reads a JSON array of Chat Completions tools.
func ReadTools(path string) (tools rawjson.Value, err error) {
	file, err := os.Open(path)
	if err != nil {
		return tools, err
	}
	defer file.Close()
	text, err := io.ReadAll(jsonl.Text(file))
	if err == nil {
		tools, err = rawjson.Parse(text)
	}
	if err == nil {
		_, err = PromptCase("any", "", tools) // So that a fault is not blamed on a row.
	}
	if err != nil {
		return tools, fmt.Errorf("%s: %w", path, err)
	}
	return tools, nil
}

func newCase(row, tools rawjson.Value) (*Case, error) {
	c := &Case{row: row, messages: row.Get("messages"), tools: row.Get("tools").Or(tools)}
	switch prompt := row.Get("prompt"); {
	case prompt.IsSet() == c.messages.IsSet():
		return nil, errors.New(`a row needs either "prompt" or "messages"`)
	case !prompt.IsSet():
	case prompt.Kind() != rawjson.String || prompt.Text().IsBlank():
		return nil, errors.New("prompt must be a string that is not blank")
	default:
		c.messages = rawjson.MustParse(`[{"role":"user","content":` + string(prompt.Raw()) + `}]`)
	}
	req, err := c.request("any")
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(req.Messages, func(m chat.Message) bool { return m.Role == chat.User }) {
		return nil, errors.New("messages must hold a user message")
	}
	c.expectation, err = readExpectation(row, req)
	return c, err
}

// request asks for a stream, since only that shows the time to the first token.
func (c *Case) request(model string) (*chat.Request, error) {
	w := new(rawjson.Writer).Object().Key("model").String(model).Key("stream").Bool(true)
	w.Key("messages").Value(c.messages).Optional("tools", c.tools)
	for _, name := range settings {
		w.Optional(name, c.row.Get(name))
	}
	body, err := rawjson.Parse(w.EndObject().Bytes())
	if err != nil {
		return nil, err
	}
	req, fault := completions.Dialect.Decode(body)
	if fault != nil {
		return nil, fault
	}
	return req, nil
}
