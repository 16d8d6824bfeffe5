package compare

import (
	"slices"

	"drover/internal/billing"
)

// Report is what a run found.
type Report struct {
	// Prompts counts the cases that were to be run, of which Results holds the finished.
	Prompts int `json:"prompts"`
	// Stopped says why the run ended early.
	Stopped string `json:"stopped,omitempty"`
	// Spent includes the judge, and the calls of unfinished cases.
	Spent   billing.Cost `json:"spent_usd"`
	Models  []Summary    `json:"models"`
	Results []*Result    `json:"results"`
}

// Summary sums up one model's replies.
type Summary struct {
	Model    string `json:"model"`
	Answered int    `json:"answered"`
	// Failed counts the calls that failed, or that the judge failed to grade.
	Failed int `json:"failed"`
	Graded int `json:"graded"`
	// Score is the mean of the graded replies, or nil.
	Score *float64 `json:"score"`

	Latency    Times `json:"latency_ms"`
	FirstToken Times `json:"first_token_ms"`

	ToolCalls int `json:"tool_calls"`
	// Calling counts the replies that call tools, and Valid those of them whose calls all fit their schemas.
	Calling int `json:"replies_with_calls"`
	Valid   int `json:"replies_with_valid_calls"`

	PromptTokens     int          `json:"prompt_tokens"`
	CompletionTokens int          `json:"completion_tokens"`
	Cost             billing.Cost `json:"cost_usd"`
}

// Times describes the answered calls' durations.
type Times struct {
	Median billing.Millis `json:"p50"`
	Slow   billing.Millis `json:"p95"`
}

func (r *Run) report(results []*Result, prompts int, stop error) *Report {
	report := &Report{Prompts: prompts, Spent: r.spent, Results: results}
	if stop != nil {
		report.Stopped = stop.Error()
	}
	for i, model := range r.Models {
		report.Models = append(report.Models, summarize(model, i, results))
	}
	return report
}

func summarize(model string, column int, results []*Result) Summary {
	s := Summary{Model: model, Cost: billing.Known(0)}
	var latencies, firstTokens []billing.Millis
	var points float64
	for _, result := range results {
		reply := result.Replies[column]
		s.PromptTokens += reply.Usage.Prompt
		s.CompletionTokens += reply.Usage.Completion
		s.Cost = s.Cost.Plus(reply.Cost)
		s.ToolCalls += len(reply.Calls)
		if reply.failure() != "" {
			s.Failed++
		}
		if reply.Error == "" {
			latencies, firstTokens = append(latencies, reply.Latency), append(firstTokens, reply.FirstToken)
		}
		if reply.Score != nil {
			s.Graded, points = s.Graded+1, points+*reply.Score
		}
		if len(reply.Calls) > 0 {
			if s.Calling++; reply.Invalid == "" {
				s.Valid++
			}
		}
	}
	if s.Graded > 0 {
		s.Score = new(points / float64(s.Graded))
	}
	s.Answered, s.Latency, s.FirstToken = len(latencies), timesOf(latencies), timesOf(firstTokens)
	return s
}

func timesOf(times []billing.Millis) Times {
	if len(times) == 0 {
		return Times{}
	}
	slices.Sort(times)
	rank := func(percent int) billing.Millis { return times[(len(times)*percent-1)/100] }
	return Times{rank(50), rank(95)}
}
