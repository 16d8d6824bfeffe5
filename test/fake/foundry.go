package fake

import (
	"net/http"
	"strings"

	"drover/test/harness"
)

// Foundry serves Claude as an Azure resource does, under /anthropic.
func Foundry(model Model) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) {
		path, found := strings.CutPrefix(seen.URL.Path, "/anthropic")
		if !found || seen.URL.Query().Has("api-version") {
			chatError(404, "404", "Resource not found")(w, seen)
			return
		}
		asIf(Anthropic(model), path, seen.Text)(w, seen)
	}
}

// GuardFoundry is Guard for Foundry, which has its key in another header.
func (e *Entra) GuardFoundry(api harness.Answer) harness.Answer {
	return e.guard(api, "X-Api-Key", chatError(401, "401", "The access token is missing, invalid or for another audience."))
}
