package pipeline

import (
	"context"
	"slices"

	"drover/internal/chat"
	"drover/internal/dispatch"
	"drover/internal/rawjson"
	"drover/internal/router"
)

// maxVectorBytes bounds the batches of one request together, as one reply is bounded.
const maxVectorBytes = 128 << 20

// callInBatches asks for embeddings in as many calls as the candidates need, one after another.
// Each is admitted, retried and billed by itself, so a failure neither repeats nor forgets an earlier one.
func (p *Pipeline) callInBatches(ctx context.Context, job *Job, query *router.Query, candidates []router.Candidate, rec *recorder) (*dispatch.Answer, error) {
	req, size := query.Request, batchSize(query.Request, candidates)
	whole := job.call(query, req, candidates, rec.progress(forClient))
	if size == len(req.Inputs) {
		whole.Client = clientSink{rec}
		return p.Dispatcher.Do(ctx, whole)
	}
	if err := whole.CheckPromptSize(); err != nil {
		return nil, err
	}
	rec.note("input", "split")
	var answer *dispatch.Answer
	joined := new(rawjson.Writer).Object().Key("data").Array()
	for start := 0; start < len(req.Inputs); start += size {
		call := job.call(query, req.WithInputs(start, min(start+size, len(req.Inputs))), candidates, rec.progress(forClient))
		call.Continues = start > 0
		var err error
		answer, err = p.Dispatcher.Do(ctx, call)
		if err != nil {
			return nil, err
		}
		for place, vector := range answer.Unsent()[0].Raw.Get("data").Items() {
			if index := vector.Get("index"); index.IsSet() {
				place = index.Int()
			}
			joined.Object().Key("index").Int(start+place).MembersOf(vector, "index").EndObject()
		}
		if len(joined.Bytes()) > maxVectorBytes {
			return nil, chat.Botched("the upstream's embeddings are larger than %d MiB", maxVectorBytes>>20)
		}
		// Vectors of different models cannot be compared.
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(c router.Candidate) bool { return c.Model != answer.Model })
	}
	joined.EndArray().MembersOf(answer.Unsent()[0].Raw, "data", "usage").EndObject()
	raw, err := rawjson.Parse(joined.Bytes())
	if err != nil {
		return nil, chat.Botched("the upstream's embeddings cannot be joined: %v", err)
	}
	return dispatch.Stored(answer.Candidate, answer.Reply, raw), nil
}

// batchSize is the most of a request's inputs that every candidate takes at once.
func batchSize(req *chat.Request, candidates []router.Candidate) int {
	size := len(req.Inputs)
	for _, c := range candidates {
		if most := c.Via().MaxInputs; most != nil && req.Operation == chat.Embed {
			size = min(size, most(&c.Endpoint))
		}
		if most := c.Via().MaxInputTokens; most > 0 && req.Operation == chat.Embed {
			for _, input := range req.Inputs { // A token has two bytes or more in all but odd texts.
				size = min(size, max(most/(len(input.Text)/2+1), 1))
			}
		}
	}
	return size
}
