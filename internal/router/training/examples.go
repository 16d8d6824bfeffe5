package training

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/router"
	"drover/internal/router/learned"
)

// example is a row, read as the router reads a request.
type example struct {
	learned.Features
	set          string
	weak, strong float64
	// tiers is the tiers strategy's score, and fallback that of the part which the learned router reads.
	tiers, fallback float64
	// tokens is the size of the whole request.
	tokens      float64
	fingerprint uint32
	// question is shared by the rows that ask the same thing, however they wrap it.
	question int
}

func (e *example) gain() float64 { return e.strong - e.weak }

func examplesOf(rows []Row, withTools bool) ([]*example, error) {
	reader := new(learned.Reader)
	examples, texts := make([]*example, len(rows)), make([]string, len(rows))
	for i, row := range rows {
		req, err := row.request()
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", i+1, err)
		}
		prompt := router.PromptOf(req, withTools)
		texts[i] = textOf(prompt.Question)
		e := &example{
			Features: *reader.Read(prompt), set: row.Set, weak: row.Weak, strong: row.Strong,
			tiers: router.DefaultTiersScore(req, len(req.Tools)), fallback: router.DefaultTiersScore(req, len(prompt.Tools)),
			tokens: float64(req.EstimatePrompt()), fingerprint: crc32.ChecksumIEEE([]byte(texts[i])),
		}
		for kind := range e.Grams {
			e.Grams[kind] = slices.Clone(e.Grams[kind])
		}
		e.Prose = slices.Clone(e.Prose)
		examples[i] = e
	}
	for i, question := range groupQuestions(texts) {
		examples[i].question = question
	}
	return examples, nil
}

func textOf(parts []chat.Part) string {
	var texts []string
	for _, part := range parts {
		if part.Kind == chat.TextPart {
			texts = append(texts, part.Text.String())
		}
	}
	return strings.Join(texts, "\n")
}

// groupQuestions numbers texts from 0, giving one number to those that are equal or share
// a long line. A line in many different texts is a template's, and ties nothing.
func groupQuestions(texts []string) []int {
	const longLine, mostSharers = 24, 6
	groups, first, sharers := make(partition, len(texts)), map[string]int{}, map[string][]int{}
	for i, text := range texts {
		if earlier, repeated := first[text]; repeated {
			groups[i] = earlier
			continue
		}
		groups[i], first[text] = i, i
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= longLine {
				sharers[line] = append(sharers[line], i)
			}
		}
	}
	for _, sharing := range sharers {
		if len(sharing) <= mostSharers {
			for _, i := range sharing {
				groups.join(i, sharing[0])
			}
		}
	}
	numbers, next := make([]int, len(texts)), 0
	for i := range numbers {
		if root := groups.root(i); root < i {
			numbers[i] = numbers[root]
		} else {
			numbers[i], next = next, next+1
		}
	}
	return numbers
}

// partition points each member toward the lowest of its group, whatever the order of joining.
type partition []int

func (p partition) root(i int) int {
	for ; p[i] != i; i = p[i] {
		p[i] = p[p[i]]
	}
	return i
}

func (p partition) join(a, b int) {
	a, b = p.root(a), p.root(b)
	p[max(a, b)] = min(a, b)
}

// column lists one value of each item.
func column[T, V any](items []T, value func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// quantile reads sorted values at a share from 0 to 1.
func quantile[T any](sorted []T, share float64) T { return sorted[int(share*float64(len(sorted)-1))] }

func sorted(values []float64) []float64 { return slices.Sorted(slices.Values(values)) }
