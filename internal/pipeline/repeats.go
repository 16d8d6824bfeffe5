package pipeline

import (
	"fmt"
	"net/http"
	"strings"

	"drover/internal/chat"
	"drover/internal/loops"
)

// maxLoopNames bounds the tools that an error names.
const maxLoopNames = 8

// GuardAlerts hears that a guard has acted on a key's request. what must quote no content, and it must not wait.
type GuardAlerts func(key, guard, what string)

// checkRepeats refuses to go on with a history that ends in a loop.
func (l toolLoop) checkRepeats(req *chat.Request) error {
	limit := l.query.Policy.MaxRepeatedCalls
	loop, found := loops.Find(req.Messages, limit)
	if !found {
		return nil
	}
	l.rec.telemetry.Refused("run", chat.CodeAgentLoop)
	if l.alert != nil {
		l.alert(l.query.Key.Name, "max_repeated_calls", "stopped a run that "+wordLoop(loop))
	}
	e := chat.Errorf(http.StatusBadRequest, chat.CodeAgentLoop,
		"the run %s, and max_repeated_calls is %d; a new user message lets it go on", wordLoop(loop), limit)
	e.NoRetry = true
	return e
}

func wordLoop(loop loops.Loop) string {
	var names []string
	for _, tool := range loop.Tools[:min(len(loop.Tools), maxLoopNames)] {
		names = append(names, fmt.Sprintf("%.64q", tool))
	}
	if more := len(loop.Tools) - len(names); more > 0 {
		names = append(names, fmt.Sprint(more, " more"))
	}
	return fmt.Sprintf("has called %s %d times in a row with the same arguments and results", strings.Join(names, ", "), loop.Times)
}
