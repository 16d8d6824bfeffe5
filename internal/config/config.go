// Package config reads, checks and resolves the gateway's configuration.
package config

import (
	"crypto/tls"
	"log/slog"
	"time"

	"drover/internal/alerts"
	"drover/internal/billing"
	"drover/internal/catalogue"
	"drover/internal/prompts"
	"drover/internal/providers"
	"drover/internal/router/weights"
)

// Config is one immutable snapshot of the configuration, with defaults and the
// catalogue applied. A request keeps the snapshot that it started with.
type Config struct {
	Listen   string
	DataDir  string
	AdminKey string
	Redis    Redis
	Database Database
	Retry    Retry
	Timeouts Timeouts
	Log      Log

	// OpenRequestBytes bounds the memory of all open requests together.
	OpenRequestBytes int

	// Budget is the whole gateway's.
	Budget *billing.Budget
	Alerts []alerts.Hook

	// Rebuild makes the configuration again from the same text, with what its Files now hold.
	Files   Files
	Rebuild func() (*Config, error)

	MetricsListen string
	CORSOrigins   []string
	// Certificate is nil for plain HTTP.
	Certificate *tls.Certificate

	// Catalogue includes the update that is stored in DataDir.
	Catalogue *catalogue.Catalogue
	Providers []*Provider
	// Models holds the listed models, then the others that the configuration names.
	Models []*Model
	Routes []*Route
	Keys   []*Key
	Teams  []*Team

	Guards []*Guard
	// GuardSecret is empty if the database keeps it.
	GuardSecret string

	Admins []Admin
	// SSO is nil if nobody signs in by OpenID Connect.
	SSO *SSO
	JWT []*JWT

	Tools      []*Tool
	MCPServers []*MCPServer
	Prompts    []*prompts.Template

	policy    PolicyLayer
	tools     map[string]*Tool
	prompts   map[string]*prompts.Template
	providers map[string]*Provider
	vendors   map[*Provider]*catalogue.Vendor
	budgets   map[*Provider]*billing.Budget
	teams     map[string]*Team
	guards    map[string]*Guard
	// names holds the listed models, the routes and the aliases that are not globs.
	names map[string]Target
	globs []alias
	// served finds a listed model by where it is served.
	served   map[place]*Model
	warnings []string
	// mentioned holds the unlisted models that the configuration refers to.
	mentioned    map[string]*Model
	unlisted     modelCache
	unknownPrice *billing.Price
	// awaitsOllamaModel is set when the environment names Ollama alone, and so no model for auto.
	awaitsOllamaModel bool
}

// Database says where the ledger and the stored keys live. An empty URL is SQLite in DataDir.
type Database struct {
	URL string
	// Retention is how long each request's record is kept. Zero is for good.
	Retention time.Duration
}

// Retry shapes the backoff of one model call.
type Retry struct {
	MaxAttempts         int
	BaseDelay, MaxDelay time.Duration
}

// Timeouts bound the waits on an upstream, and the drain at shutdown.
type Timeouts struct {
	Connect, Idle, Drain time.Duration
	// Client is how long a client may take to send its body, or to read one write.
	Client time.Duration
	// Run is the idle time after which a run has ended.
	Run time.Duration
}

// Log says how much is logged.
type Log struct {
	Level  slog.Level
	Bodies bool
}

// Provider is an upstream service.
type Provider = providers.Provider

// Limits bound a deployment, a key or a team. Zero is no limit.
type Limits struct {
	RPM, TPM, Concurrency int
	// MaxWait is nil when it was left out.
	MaxWait *time.Duration
}

// DefaultMaxWait is how long a caller queues when no limit says otherwise.
const DefaultMaxWait = 30 * time.Second

// Model is a name that clients call, served from one or more places.
type Model struct {
	Name        string
	Deployments []*Deployment
	Fallbacks   []*Model
	// ContextFallbacks serve only a prompt that is too long for it.
	ContextFallbacks []*Model
	// Limits and Budget are shared by all deployments, on top of their own.
	Limits Limits
	Budget *billing.Budget
	// Known is false for a name that only a client supplied, which is no fit metric label.
	Known bool
}

// Deployment is one model at one provider.
type Deployment struct {
	// ID is unique and survives a reload, so limits and health can be kept under it.
	ID    string
	Model *Model
	providers.Endpoint
	// Price is nil when it is unknown. GuessedPrice is set when it is unknown_price.
	Price        *billing.Price
	GuessedPrice bool
	// Region is the one to which the provider's address confines calls, if any.
	Region string
	Limits Limits
	Budget *billing.Budget
	// A model's deployments are tried from the lowest Order up. Those of one order share its traffic by Weight.
	Order, Weight int

	config *Config
}

// TierNames lists a route's tiers, from the cheapest up.
var TierNames = [...]string{"simple", "moderate", "complex"}

// Route chooses among models: by how hard a request is, or by how earlier runs have gone.
type Route struct {
	Name          string
	Strategy      Strategy
	Threshold     float64
	ToolWeight    float64
	EscalateAfter int
	// Weights is set under the learned strategy. Quality is the share of the baseline's score to keep.
	Weights *weights.File
	Quality float64
	// Baseline is the model that savings are counted against. It is never nil.
	Baseline *Model
	// Tiers follows TierNames. A tier that was left out is empty.
	Tiers [len(TierNames)]Tier
	// Candidates may stand in for the baseline under the adaptive strategy, in at most MaxShare of the runs.
	Candidates []Target
	MaxShare   float64
	// Control is the least share of runs that goes to the baseline by chance.
	Control float64
	// Judge is nil if only feedback scores the runs.
	Judge  *Judge
	Policy PolicyLayer
}

// Tier holds the models for one level of difficulty.
type Tier struct {
	Models, WithTools []*Model
}

// Key is a client's key, from the file or the admin API.
type Key struct {
	Name string
	// Hash is the secret's SHA-256. It is zero for an admin API entry that brought no secret.
	Hash [32]byte
	// Expires is the first moment at which the key no longer works. Zero is never.
	Expires time.Time
	// Models holds names and globs. Nil allows all.
	Models []string
	// Tools holds the names and globs of the gateway-run tools and MCP servers that it may use.
	Tools  []string
	Policy PolicyLayer
	Limits Limits
	// Team is a team's name, or empty.
	Team string
	// Budget bounds the key, UserBudget each of its end users, and SessionBudget each of its runs. Nil is no bound.
	Budget, UserBudget, SessionBudget *billing.Budget
	Metadata                          Metadata
	// LogBodies is log.bodies for this key alone.
	LogBodies bool
	// CacheName is set for a key whose Name an earlier one may have had. See Owner.
	CacheName string

	// team is set by In.
	team *Team
}
