//go:build console

package console

import (
	"net/http"
	"testing"

	"drover/test/harness"
)

func TestADoubleClickOnRotateLeavesTheSecretOnScreen(t *testing.T) {
	s := startSite(t)
	s.Admin("POST", "/admin/keys", `{"name":"batch"}`).Want(201)
	b := signedIn(t, s.Gateway)
	b.click("Keys")
	b.click("Rotate")
	b.click("Rotate key")
	b.sees("dialog", "The secret of batch")
	// Which button lies under the pointer depends on the window, so each gets the second click.
	b.until(`[...document.querySelectorAll("dialog button")].map(e => e.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, detail: 2})))`)
	b.until(`document.querySelector("dialog[open] #secret") && location.hash === "#/keys"`)
	s.Do("GET", "/v1/models", "", "Authorization", "Bearer "+b.text("#secret")).Want(200)
}

func TestTheKeyFormWarnsBeforeItSaves(t *testing.T) {
	s := startSite(t)
	s.Key = s.Admin("POST", "/admin/keys", `{"name":"batch"}`).Want(201).Get("key").Str
	s.ask("small", "")
	s.Post("/v1/tool_cache/get_weather/set", `{"result":{"sky":"blue"}}`).Want(200, "stored", "true")
	s.Admin("DELETE", "/admin/keys/batch", "").Want(200)

	b := signedIn(t, s.Gateway)
	b.click("Keys")
	b.click("Create key")
	b.fill("name", "batch")
	b.fill("models", "auto, up/*, smal")
	b.fill("tools", "serach")
	b.until(`document.getElementsByName("expires")[0].value = "2020-01-01"`)
	b.click("Create")
	b.sees("dialog [role=status]", `"smal" matches no model`, `"serach" matches no tool`, "last day has passed", "inherits that spend")
	b.until(`document.querySelectorAll("dialog [role=status] p").length === 4`)
	b.shoot("key-warnings")
	s.Admin("GET", "/admin/keys/batch", "").Want(404)

	b.fill("expires", "")
	b.click("Create anyway")
	b.until(`document.querySelectorAll("dialog [role=status] p").length === 3`)
	b.click("Create anyway")
	b.sees("dialog", "The secret of batch")
	s.Key = b.text("#secret")
	s.Post("/v1/tool_cache/get_weather/get", `{}`).Want(200, "hit", "false")
}

func TestKeysNamedWithDotsCanBeRevoked(t *testing.T) {
	s := startSite(t)
	b := signedIn(t, s.Gateway)
	for _, name := range []string{".", ".."} {
		s.Key = s.Admin("POST", "/admin/keys", `{"name":"`+name+`"}`).Want(201).Get("key").Str
		b.visit("keys?" + name)
		b.click("Revoke")
		b.click("Revoke key")
		b.until(`document.querySelectorAll("tbody tr").length === 1`)
		s.Do("GET", "/v1/models", "").Want(401)
	}
}

func TestACallInFlightDoesNotRefillTheCacheAfterInvalidate(t *testing.T) {
	started, release := make(chan struct{}, 2), make(chan struct{})
	tool := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		started <- struct{}{}
		select {
		case <-release:
		case <-t.Context().Done():
		}
		harness.JSON(200, `{"sky":"blue"}`)(w, seen)
	})
	g := harness.Start(t, `tools: [{name: weather, cache: {ttl: 1h}, http: {url: %q, timeout: 5m}}]`, tool.URL)
	b := signedIn(t, g)
	b.click("Tools")
	inFlight := make(chan *harness.Reply, 1)
	go func() { inFlight <- g.Post("/v1/tools/weather/call", "{}") }()
	<-started
	b.click("Invalidate")
	b.click("Remove results")
	b.sees("[role=status]", "Removed 0")
	close(release)
	(<-inFlight).Want(200)
	g.Post("/v1/tools/weather/call", "{}").Want(200, "cached", "false")
	g.Post("/v1/tools/weather/call", "{}").Want(200, "cached", "true")
}
