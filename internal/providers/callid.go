package providers

import (
	"strings"

	"drover/internal/chat"
)

// CallIDs gives each call of a reply an id that clients can rely on.
type CallIDs struct {
	request *chat.Request
	used    map[string]bool
}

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
	for part := range chat.PartsOf(c.request.Messages) {
		if part.ID == id {
			return true
		}
	}
	return false
}
