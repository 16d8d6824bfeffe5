package responses

import (
	"net/http"

	"drover/internal/chat"
	"drover/internal/server/respond"
)

// RefuseWebSocket answers with the one status that makes Codex fall back to HTTP at once.
func RefuseWebSocket(w http.ResponseWriter, _ *http.Request) {
	respond.Error(w, chat.Errorf(http.StatusUpgradeRequired, "websocket_not_supported", "responses are not served over a WebSocket; use POST"))
}
