package router

import (
	"cmp"
	"net/http"
	"slices"

	"drover/internal/chat"
	"drover/internal/config"
)

// needs is what a request asks of a model.
type needs struct {
	prompt, cap              int
	tools, images, documents bool
	operation                chat.Operation
	// priced is set under a budget, which an unknown price would escape.
	priced bool
	// mayCut is set when the history will be made to fit.
	mayCut bool
	// history is the client's name for the field that holds the conversation.
	history string
}

func needsOf(q *Query) needs {
	req := q.Request
	if !req.Operation.Converses() {
		n := needs{operation: req.Operation, priced: q.Budgeted, history: req.HistoryField()}
		if req.Operation == chat.Embed || req.Operation == chat.Complete { // The others cut or split what is too long.
			n.prompt = longestInput(req)
		}
		return n
	}
	return needs{
		prompt: q.Prompt, cap: req.MaxTokens, priced: q.Budgeted, mayCut: q.MayCut(), history: req.HistoryField(),
		tools: len(req.Tools) > 0, images: q.mustRead(chat.ImagePart), documents: q.mustRead(chat.DocumentPart),
	}
}

// mustRead reports whether the request holds media of a kind that cannot be left out.
func (q *Query) mustRead(kind chat.PartKind) bool {
	if q.sparesToolMedia {
		return slices.ContainsFunc(q.Request.Messages, func(m chat.Message) bool {
			return slices.ContainsFunc(m.Parts, func(p chat.Part) bool { return p.Kind == kind })
		})
	}
	return q.Request.Has(kind)
}

// longestInput is what a model's window must hold, since it reads each input apart.
func longestInput(req *chat.Request) (tokens int) {
	for _, input := range req.Inputs {
		tokens = max(tokens, input.Estimate())
	}
	return tokens
}

// unmetBy says why a deployment cannot serve the request, or is nil.
func (n needs) unmetBy(d *config.Deployment) *chat.Error {
	name, traits := d.Model.Name, &d.Traits
	switch window := traits.InputLimit(); {
	case traits.Cannot(n.operation):
		return chat.Cannot("model", "leads to %s, which %s", name, n.operation.Lack())
	case n.tools && traits.NoTools:
		return chat.Cannot("tools", "cannot be used with %s, which calls no tools", name)
	case n.images && traits.NoImages:
		return chat.Cannot(n.history, "cannot hold an image, since %s reads none", name)
	case n.documents && traits.NoDocuments:
		return chat.Cannot(n.history, "cannot hold a document, since %s reads none", name)
	case d.Price == nil && (n.priced || d.Budgeted()):
		return chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed,
			"the price of %s is unknown, so it cannot be used under a budget; give it a price, or set unknown_price", name)
	case !n.mayCut && window > 0 && n.prompt > chat.WithMargin(window): // Close cases are the provider's to judge.
		return chat.TooLong(n.history, name, n.prompt, window)
	}
	return nil
}

// fits reports whether the prompt and the reply fit the window by our estimate.
func (n needs) fits(traits *chat.Traits) bool {
	if traits.ContextWindow == 0 {
		return true
	}
	// A huge cap says little about the reply, and is lowered to fit.
	reply := min(n.cap, cmp.Or(traits.MaxOutput, n.cap), chat.DefaultCap)
	return n.prompt <= traits.InputLimit() && n.prompt+reply <= traits.ContextWindow
}
