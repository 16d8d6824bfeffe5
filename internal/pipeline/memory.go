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

// leastCached is the shortest prompt that providers commonly cache.
const leastCached = 1024

// memory is what turn memory had on the request's history.
type memory struct {
	marks []history.Mark
	turns []*cache.Turn
	// faults counts the invalid replies in a row that the serving model has made.
	faults int
}

// recall fetches in one round trip what this request needs of earlier ones, if it needs anything.
func (x *exchange) recall(ctx context.Context) {
	route, model := x.query.Target.Route, x.query.Target.Model
	if route == nil && !x.mayHide() && len(model.Fallbacks) == 0 && !slices.ContainsFunc(model.Deployments, x.wantsSeals) {
		return
	}
	x.marks = history.Marks(x.request, x.User, x.mayHide())
	names := make([]string, len(x.marks), len(x.marks)+1)
	for i, mark := range x.marks {
		names[i] = mark.Name
	}
	if x.followsConversation() && x.request.Replied() {
		names = append(names, x.conversationName())
	}
	if len(names) == 0 {
		return
	}
	var err error
	x.turns, err = x.Turns.Recall(ctx, x.Key.Name, names)
	x.degraded("turn memory", err)
	if route != nil {
		x.query.Previous = x.previous()
	}
}

// wantsSeals is false for OpenAI's Chat Completions, which signs nothing.
func (x *exchange) wantsSeals(d *config.Deployment) bool {
	return d.Provider.Type != config.OpenAI && d.Provider.Type != config.Azure || usesResponses(d, x.request)
}

// followsConversation reports whether a route should keep track of this conversation's model.
func (x *exchange) followsConversation() bool {
	return x.query.Target.Route != nil && (x.Session != "" || x.query.Prompt >= leastCached)
}

func (x *exchange) conversationName() string {
	return "conversation:" + x.query.Target.Name + ":" + strconv.FormatUint(x.query.Conversation(), 36) + ":" + x.User
}

// previous finds who wrote the last reply: by its calls, or else by the conversation.
func (x *exchange) previous() router.Previous {
	var turn *cache.Turn
	if n := len(x.marks); n > 0 && !x.request.With(x.request.Messages[x.marks[n-1].End:]).Replied() {
		turn = x.turns[n-1]
	}
	if turn == nil && len(x.turns) > len(x.marks) {
		turn = x.turns[len(x.marks)]
	}
	if turn == nil {
		return router.Previous{}
	}
	return router.Previous{Model: turn.Model, Faults: turn.Faults, Tokens: turn.Tokens, At: turn.At}
}

// restore returns the request with the whole, valid history that a model needs.
func (x *exchange) restore() (*chat.Request, error) {
	req := x.request.With(history.Restore(x.request.Messages, x.marks, x.turns))
	messages, err := history.Mend(req, &x.notes)
	if err != nil {
		return nil, err
	}
	req.Messages = messages
	return req, nil
}

// cachedPrompt is how much of the prompt the model that answered may now hold in its cache.
func (x *exchange) cachedPrompt() int {
	if used := x.record.Usage; used.Cached+used.CacheWrite == 0 && (used.Prompt == 0 || !cachesUnasked(x.served)) {
		return 0
	}
	return x.query.Prompt
}

// remember stores what the next request will need of this one, before the client can send it.
func (x *exchange) remember(ctx context.Context, final *answer) {
	turn := &cache.Turn{Model: x.result.Model, Faults: x.faults, Tokens: x.cachedPrompt(), At: x.Arrived}
	if x.faults > 0 && x.query.Previous.Model == turn.Model {
		turn.Faults += x.query.Previous.Faults
	}
	if x.followsConversation() {
		x.degraded("turn memory", x.Turns.Remember(ctx, x.Key.Name, x.conversationName(), turn))
	}
	visible := final.visible()
	hasCalls := slices.ContainsFunc(visible, func(p chat.Part) bool { return p.Kind == chat.CallPart })
	hidden := len(x.rounds) > 0 || len(final.results) > 0
	dropped := hasCalls && slices.ContainsFunc(final.reply.Parts, func(p chat.Part) bool { return p.Seal != nil || p.Kind == chat.ThinkingPart })
	if hidden || dropped {
		turn.Rounds, turn.Parts, turn.Results = x.rounds, final.reply.Parts, final.results
		turn.Shown = chat.JoinText(visible, chat.TextPart, "")
	} else if !hasCalls || x.query.Target.Route == nil {
		return
	}
	x.degraded("turn memory", x.Turns.Remember(ctx, x.Key.Name, history.NameOf(x.request, x.User, visible), turn))
}
