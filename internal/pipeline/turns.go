package pipeline

import (
	"context"
	"slices"
	"strconv"

	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/history"
	"drover/internal/router"
)

const (
	// maxRestored bounds the stored turns that one request brings back. It is about two million tokens.
	maxRestored = 8 << 20
	// heldPerRestored counts a turn as it is stored, decoded and sent upstream.
	heldPerRestored = 4
)

// turnMemory is what was remembered of one request's history.
type turnMemory struct {
	store *cache.Turns
	query *router.Query
	user  string
	rec   *recorder

	// followsConversation says that a route keeps track of this conversation's model.
	followsConversation bool

	marks []history.Mark
	// turns has an entry for each mark, and then one for the conversation if a route follows it.
	turns []*cache.Turn
	// restored is the request with those turns in place. The query keeps the client's own, which names runs and turns.
	restored *chat.Request
}

// recall restores what a request needs of earlier ones, if it needs anything, and tells the router the true size.
func (p *Pipeline) recall(ctx context.Context, job *Job, query *router.Query, mayHide bool, rec *recorder) (*turnMemory, error) {
	req, model := query.Request, query.Target.Model
	m := &turnMemory{store: p.Turns, query: query, user: job.User, rec: rec, restored: req}
	signs := func(d *config.Deployment) bool { return d.SignsReplies(req) }
	if query.Target.Route == nil && !mayHide && len(model.Fallbacks)+len(model.ContextFallbacks) == 0 && !slices.ContainsFunc(model.Deployments, signs) {
		return m, nil
	}
	m.followsConversation = query.Target.Route != nil && (query.Session != "" || query.Prompt >= leastCached)
	m.marks = history.Marks(req, m.user, mayHide)
	names := make([]string, len(m.marks), len(m.marks)+1)
	for i, mark := range m.marks {
		names[i] = mark.Name
	}
	if m.followsConversation && req.Replied() {
		names = append(names, m.conversationName())
	}
	if len(names) == 0 {
		return m, nil
	}
	if err := m.fetch(ctx, names, job.Memory); err != nil {
		return nil, err
	}
	for _, turn := range m.turns {
		if err := rec.guard.admitTurn(ctx, turn); err != nil {
			return nil, err
		}
	}
	m.restored = req.With(history.Restore(req.Messages, m.marks, m.turns))
	query.Prompt, query.Previous = m.restored.EstimatePrompt(), m.previous()
	return m, nil
}

// fetch reads the latest turns, up to maxRestored, on the account of the request's memory.
func (m *turnMemory) fetch(ctx context.Context, names []string, memory Memory) (refusal *chat.Error) {
	total := 0
	turns, err := m.store.RecallWhile(ctx, m.query.Key.Owner(), names, func(bytes int) bool {
		total += bytes
		if total > maxRestored {
			m.rec.note("turn_memory", "oldest_left_out")
			return false
		}
		if memory != nil {
			refusal = memory.HoldMore(heldPerRestored * bytes)
		}
		return refusal == nil
	})
	m.turns = turns
	m.rec.degraded("turn memory", err)
	return refusal
}

func (m *turnMemory) conversationName() string {
	return "conversation:" + m.query.Target.Name + ":" + strconv.FormatUint(m.query.Conversation(), 36) + ":" + m.user
}

// previous finds who wrote the last reply in a route: by its calls, or else by the conversation.
func (m *turnMemory) previous() router.Previous {
	if m.query.Target.Route == nil {
		return router.Previous{}
	}
	var turn *cache.Turn
	req, n := m.query.Request, len(m.marks)
	if n > 0 && !req.With(req.Messages[m.marks[n-1].End:]).Replied() {
		turn = m.turns[n-1]
	}
	if turn == nil && len(m.turns) > n {
		turn = m.turns[n]
	}
	if turn == nil {
		return router.Previous{}
	}
	return router.Previous{Model: turn.Model, Faults: turn.Faults, Tokens: turn.Tokens, At: turn.At}
}

// mended returns the request with the whole, valid history that a model needs.
func (m *turnMemory) mended() (*chat.Request, error) {
	messages, err := history.Mend(m.restored, &m.rec.notes)
	if err != nil {
		return nil, err
	}
	return m.restored.With(messages), nil
}

// cachedPrompt is how much of the prompt the model that answered may now hold in its cache.
func (m *turnMemory) cachedPrompt(d *config.Deployment) int {
	used := m.rec.Usage
	if used.Cached+used.CacheWrite == 0 && (used.Prompt == 0 || d.Via().NeedsCacheMarks) {
		return 0
	}
	return m.query.Prompt
}

// remember stores what the next request will need of this one.
func (m *turnMemory) remember(ctx context.Context, final *outcome) {
	q := m.query
	turn := &cache.Turn{Model: final.Model.Name, Faults: final.faults, Tokens: m.cachedPrompt(final.Deployment), At: q.Now}
	if final.faults > 0 && q.Previous.Model == turn.Model {
		turn.Faults += q.Previous.Faults
	}
	if m.followsConversation {
		m.rec.degraded("turn memory", m.store.Remember(ctx, q.Key.Owner(), m.conversationName(), turn))
	}
	visible := final.visible()
	hasCalls := slices.ContainsFunc(visible, func(p chat.Part) bool { return p.Kind == chat.CallPart })
	hidden := len(final.rounds) > 0 || len(final.results) > 0
	dropped := hasCalls && slices.ContainsFunc(final.Reply.Parts, func(p chat.Part) bool { return p.Seal != nil || p.Kind == chat.ThinkingPart })
	if hidden || dropped {
		turn.Rounds, turn.Parts, turn.Results = final.rounds, final.Reply.Parts, final.results
		turn.Shown = chat.JoinText(visible, chat.TextPart, "")
		if g := m.rec.guard; g != nil {
			turn.Sealed = g.Seal(slices.Concat(chat.AllParts(turn.Rounds), turn.Parts, turn.Results), g.fromClient)
		}
	} else if !hasCalls || q.Target.Route == nil {
		return
	}
	m.rec.degraded("turn memory", m.store.Remember(ctx, q.Key.Owner(), history.NameOf(q.Request, m.user, visible), turn))
}
