package pipeline

import (
	"errors"
	"slices"

	"drover/internal/chat"
	"drover/internal/providers/responses/item"
	"drover/internal/router"
	"drover/internal/stored"
)

// atHolder narrows the candidates of a request that leans on a provider's state to that provider, if it is among them.
func atHolder(candidates []router.Candidate, holder chat.ProviderAccount) []router.Candidate {
	elsewhere := func(c router.Candidate) bool { return c.Provider.Name != holder.Provider }
	if holder.Provider == "" {
		return candidates
	}
	if there := slices.DeleteFunc(slices.Clone(candidates), elsewhere); len(there) > 0 {
		return there
	}
	return candidates
}

// unheld turns the refusal to translate an id that nobody is known to hold into the API's own error for it.
func unheld(req *chat.Request, err error) error {
	refusal, ok := errors.AsType[*chat.Error](err)
	if !ok || refusal.Class != chat.Unsupported || req.Holders.Needed.Provider != "" {
		return err
	}
	if refusal.Param == "previous_response_id" {
		return stored.PreviousNotFound(req.PreviousReply)
	}
	at := slices.IndexFunc(req.Messages, func(m chat.Message) bool { return item.IsReference(m.Source) })
	if refusal.Param == "input.item_reference" && at >= 0 {
		return stored.ItemNotFound(req.Messages[at].Source.Get("id").String())
	}
	return err
}

// responseID is the id by which a client of the Responses API knows its reply.
func responseID(req *chat.Request, final *outcome) string {
	if !final.rebuilt() && slices.ContainsFunc(final.Unsent(), func(c chat.Chunk) bool { return c.Raw.Exists() }) {
		return final.Reply.ID
	}
	return item.ResponseID(req)
}
