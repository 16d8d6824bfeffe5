// Package server is the gateway's HTTP face: routes, authentication, and the
// reading and writing of requests. Its sub-packages hold the client dialects.
package server

import (
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/go-chi/chi/v5"

	"drover/internal/access"
	"drover/internal/billing/ledger"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/console"
	"drover/internal/pipeline"
	"drover/internal/providers"
	"drover/internal/server/admin"
	"drover/internal/server/completions"
	"drover/internal/server/embeddings"
	"drover/internal/server/messages"
	"drover/internal/server/passthrough"
	"drover/internal/server/respond"
	"drover/internal/server/responses"
	"drover/internal/signon"
	"drover/internal/stored"
	"drover/internal/telemetry"
	"drover/internal/tools"
)

// Server holds what the routes need.
type Server struct {
	// Access holds the current snapshot of the configuration and the keys.
	Access *access.Store
	// Admin is mounted at /admin, behind an admin's key or session.
	Admin admin.API
	// OwnAdminKey guards the admin API when the configuration has no admin key.
	OwnAdminKey string
	// Sessions signs people in to the console, and Tokens verifies the client API's JWTs.
	Sessions *signon.Sessions
	Tokens   *signon.Tokens
	// Loopback says that only this machine can connect.
	Loopback bool
	// Refusing, if set, reports whether an outage of Redis is turning model calls away.
	Refusing func() bool

	Pipeline  *pipeline.Pipeline
	Ledger    *ledger.Ledger
	Tools     *tools.Runner
	Telemetry *telemetry.Telemetry
	Stored    *stored.Store
	// Upstream reaches the responses that providers hold.
	Upstream *providers.Client

	draining  atomic.Bool
	inFlight  inFlight
	strangers strangers
}

// Handler returns all of the gateway's routes.
func (s *Server) Handler() http.Handler {
	r := chi.NewRouter()
	r.Use(s.limitWrites, s.meter, s.cors)
	r.NotFound(notFound)
	r.MethodNotAllowed(wrongMethod)

	r.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { respond.OK(w) })
	r.Get("/readyz", s.ready)
	// Probes that were set up for LiteLLM keep working.
	r.Get("/health/liveliness", liteLLMAlive)
	r.Get("/health/liveness", liteLLMAlive)
	r.Get("/health/readiness", s.ready)
	r.Get("/health", s.ready)
	for _, prefix := range []string{"/v1", ""} {
		r.Post(prefix+"/chat/completions", s.modelCall(completions.Dialect))
		r.Post(prefix+"/embeddings", s.modelCall(embeddings.Dialect))
		for path, d := range passthrough.Dialects {
			r.Post(prefix+path, s.modelCall(d))
		}
		r.Post(prefix+"/responses", s.modelCall(responses.Dialect))
		r.Get(prefix+"/responses", responses.RefuseWebSocket)
		r.Get(prefix+"/responses/{id}", s.storedRoute(s.getResponse))
		r.Delete(prefix+"/responses/{id}", s.storedRoute(s.deleteResponse))
		r.Get(prefix+"/responses/{id}/input_items", s.storedRoute(s.listInputItems))
		r.Get(prefix+"/models", byMaker(s.client(s.listModels), s.geminiClient(s.listGeminiModels)))
		r.Get(prefix+"/models/*", byMaker(s.client(s.getModel), s.geminiClient(s.getGeminiModel)))
	}
	r.Post("/v1/models/*", s.geminiCall)
	r.Post("/v1beta/models/*", s.geminiCall)
	r.Get("/v1beta/models", s.geminiClient(s.listGeminiModels))
	r.Get("/v1beta/models/*", s.geminiClient(s.getGeminiModel))
	r.Post("/v2/rerank", s.modelCall(passthrough.Dialects["/rerank"]))
	// People give Anthropic's SDK the base URL that they give OpenAI's, and it adds its own /v1.
	for _, prefix := range []string{"/v1", "/v1/v1"} {
		r.Post(prefix+"/messages", s.modelCall(messages.Dialect))
		r.Post(prefix+"/messages/count_tokens", s.modelCall(messages.CountDialect))
	}
	r.Get("/v1/v1/models", s.client(s.listModels))
	r.Get("/v1/v1/models/*", s.client(s.getModel))
	r.Get("/v1/usage", s.client(s.usage))
	r.Post("/v1/feedback", s.client(s.takeFeedback))
	r.Post("/v1/route", s.client(s.explainRoute))
	r.Post("/v1/tool_cache/{tool}/get", s.client(s.getToolResult))
	r.Post("/v1/tool_cache/{tool}/set", s.client(s.setToolResult))
	r.Post("/v1/tool_cache/{tool}/invalidate", s.client(s.invalidateToolResults))
	r.Get("/v1/tools", s.client(s.listTools))
	r.Post("/v1/tools/{tool}/call", s.client(s.callTool))
	r.HandleFunc("/mcp", s.serveMCP)

	r.Get(console.Path, console.Serve)
	r.Get(console.Path+"/*", console.Serve)
	r.Get("/auth/status", s.signInStatus)
	r.Get("/auth/login", s.signInStep(s.beginSignIn))
	r.Get(config.CallbackPath, s.signInStep(s.finishSignIn))
	r.Post("/auth/logout", s.signOut)
	r.With(s.adminOnly, admin.Overseers.Only).Get("/metrics", s.Telemetry.Handler().ServeHTTP)
	r.With(s.adminOnly).Route("/admin", s.Admin.Routes)
	return r
}

// Drain makes /readyz fail, so that a load balancer sends no more.
func (s *Server) Drain() { s.draining.Store(true) }

// Open counts the requests with bodies that are being served.
func (s *Server) Open() int64 { return s.inFlight.requests.Load() }

func (s *Server) ready(w http.ResponseWriter, _ *http.Request) {
	switch {
	case s.draining.Load():
		respond.Error(w, chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the gateway is shutting down"))
	case s.Ledger.Ready() != nil:
		respond.Error(w, chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the gateway cannot write its ledger"))
	case s.Refusing != nil && s.Refusing():
		respond.Error(w, chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the gateway cannot reach Redis"))
	default:
		respond.OK(w)
	}
}

// unserved lists the parts of OpenAI's API that the gateway leaves to the provider.
var unserved = []string{
	"assistants", "audio/voice_consents", "audio/voices", "batches", "chatkit", "containers", "conversations", "evals", "files",
	"fine_tuning", "images/variations", "organization", "realtime", "responses/compact", "responses/input_tokens",
	"skills", "threads", "uploads", "vector_stores", "videos",
}

func unservedAPI(r *http.Request) string {
	for _, api := range unserved {
		if strings.HasPrefix(strings.TrimPrefix(r.URL.Path, "/v1")+"/", "/"+api+"/") {
			return api
		}
	}
	return ""
}

func notFound(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/" && strings.Contains(r.Header.Get("Accept"), "text/html") {
		http.Redirect(w, r, console.Path, http.StatusFound)
		return
	}
	if api := unservedAPI(r); api != "" {
		respond.Error(w, chat.Errorf(http.StatusNotFound, "unknown_url",
			"the gateway does not serve OpenAI's %s API, so there is no route %s %.200s; call the provider for it", api, r.Method, r.URL.Path))
		return
	}
	respond.ErrorAs(w, chat.Errorf(http.StatusNotFound, "unknown_url", "there is no route %s %.200s", r.Method, r.URL.Path), errorShape(r))
}

func wrongMethod(w http.ResponseWriter, r *http.Request) {
	if unservedAPI(r) != "" { // The router takes responses/compact for a response's id.
		notFound(w, r)
		return
	}
	respond.ErrorAs(w, chat.Errorf(http.StatusMethodNotAllowed, "method_not_allowed", "%.200s does not take %s", r.URL.Path, r.Method), errorShape(r))
}
