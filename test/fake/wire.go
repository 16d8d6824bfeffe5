package fake

import (
	"cmp"
	"encoding/json"
)

// object is a JSON object in the making.
type object = map[string]any

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func (m Model) reply(c *Conversation) Turn {
	turn := m(c)
	turn.Usage = cmp.Or(turn.Usage, DefaultUsage)
	return turn
}
