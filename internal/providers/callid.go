package providers

import (
	"strings"

	"drover/internal/chat"
)

// CallIDs gives each call of a reply an id that clients can rely on.
type CallIDs struct {
	request *chat.Request
	// used holds the reply's ids, and the history's too once it has been searched maxSearches times.
	used     map[string]bool
	searches int
}

// maxSearches is about how many searches of a history cost as much as indexing it.
const maxSearches = 16

// NewCallIDs serves the reply to a request.
func NewCallIDs(req *chat.Request) CallIDs { return CallIDs{request: req} }

// Next keeps the upstream's id if it is plain and unique in the conversation,
// and otherwise mints one. No mapping back is needed: an upstream only asks that
// a call and its result agree.
func (c *CallIDs) Next(id string) string {
	if c.used == nil {
		c.used = map[string]bool{}
	}
	// A server that counts from call_0 gives that id to every conversation.
	if !chat.IsPlain(id, chat.MaxCallID) || id == "0" || strings.HasSuffix(id, "_0") || c.used[id] || c.inHistory(id) {
		id = chat.NewID("call_")
	}
	c.used[id] = true
	return id
}

func (c *CallIDs) inHistory(id string) bool {
	c.searches++
	if c.searches > maxSearches {
		return false
	}
	found := false
	for part := range chat.PartsOf(c.request.Messages) {
		found = found || part.ID == id
		if c.searches == maxSearches {
			c.used[part.ID] = true
		}
	}
	return found
}
