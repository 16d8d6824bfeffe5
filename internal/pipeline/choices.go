package pipeline

import (
	"drover/internal/chat"
	"drover/internal/router"
)

// allowDefaultChoices makes room for as many replies as any candidate asks for by default, if the
// client left n out. Only Chat's reply can hold several, and the gateway's own tool rounds need one.
func allowDefaultChoices(job *Job, query *router.Query, req *chat.Request, plan router.Plan, runsTools bool) {
	if req.API != chat.Completions || req.Choices > 0 || runsTools {
		return
	}
	most := 0
	for _, c := range plan.Candidates {
		most = max(most, c.Preset.Choices())
	}
	if most > 1 {
		// The client's writer and the checks hold the earlier forms of the request.
		job.Request.Choices, query.Request.Choices, req.Choices = most, most, most
	}
}
