package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
)

// Owner is the name under which the key's private data is kept: tool results, turns and responses.
// Spend is kept under Name, and so passes to a new key of that name. This data must not.
func (k *Key) Owner() string { return cmp.Or(k.CacheName, k.Name) }

// ParseKey reads the admin API's body: a keys entry, in which the secret is
// optional and ${NAME} is plain text. Its error is a *chat.Error that names the
// first bad field. The caller checks that the team exists.
func ParseKey(body []byte) (*Key, error) { return parseEntry(body, readKey) }

func parseEntry[T any](body []byte, read func(*node) *T) (*T, error) {
	if !json.Valid(body) {
		return nil, chat.Errorf(http.StatusBadRequest, chat.CodeInvalidJSON, "the body is not valid JSON")
	}
	doc := &document{}
	entry := read(doc.root(parseJSON(body)))
	if faults, ok := errors.AsType[Faults](doc.finish()); ok {
		first := faults[0]
		return nil, chat.Invalid(first.Path, "%s", Fault{Message: first.Message, Suggestion: first.Suggestion})
	}
	return entry, nil
}

// MarshalJSON writes the entry that ParseKey reads, without the secret or its hash.
func (k Key) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Name          string          `json:"name"`
		Team          string          `json:"team,omitzero"`
		Expires       time.Time       `json:"expires,omitzero"`
		Models        []string        `json:"models,omitzero"`
		Limits        Limits          `json:"limits,omitzero"`
		Budget        *billing.Budget `json:"budget,omitzero"`
		UserBudget    *billing.Budget `json:"user_budget,omitzero"`
		SessionBudget *billing.Budget `json:"session_budget,omitzero"`
		Tools         []string        `json:"tools,omitzero"`
		Policy        PolicyLayer     `json:"policy,omitzero"`
		Metadata      Metadata        `json:"metadata,omitzero"`
		LogBodies     bool            `json:"log_bodies,omitzero"`
	}{k.Name, k.Team, k.Expires, k.Models, k.Limits, k.Budget, k.UserBudget, k.SessionBudget, k.Tools, k.Policy, k.Metadata, k.LogBodies})
}

// MarshalJSON writes the limits as the configuration spells them.
func (l Limits) MarshalJSON() ([]byte, error) {
	var maxWait string
	if l.MaxWait != nil {
		maxWait = l.MaxWait.String()
	}
	return json.Marshal(struct {
		RPM         int    `json:"rpm,omitzero"`
		TPM         int    `json:"tpm,omitzero"`
		Concurrency int    `json:"concurrency,omitzero"`
		MaxWait     string `json:"max_wait,omitzero"`
	}{l.RPM, l.TPM, l.Concurrency, maxWait})
}

func (c *Config) readKeys(list *node) {
	names, owners := map[string]bool{}, map[[sha256.Size]byte]string{}
	c.Keys = each(list, func(n *node) *Key {
		k := readKey(n)
		claim(names, n.get("name"), true)
		refer(c.teams, n.get("team"), "team")
		secret := n.get("key_sha256").or(n.get("key")).required("its secret, or key_sha256")
		if owner, taken := owners[k.Hash]; taken {
			secret.advise("give each key its own secret", "is also the secret of the key %q", owner)
		}
		owners[k.Hash] = k.Name
		c.checkModelNames(n.get("models"))
		c.checkToolNames(n.get("tools"))
		return k
	})
}

func (c *Config) checkModelNames(list *node) {
	for _, model := range list.items() {
		if _, err := c.Resolve(model.scalar); err != nil && !isGlob(model.scalar) {
			c.readTarget(model)
		}
	}
}

func readKey(n *node) *Key {
	return &Key{
		Name:          readPlainName(n.get("name")),
		Hash:          readHash(n.get("key"), n.get("key_sha256")),
		Expires:       readExpiry(n.get("expires")),
		Models:        each(n.get("models"), (*node).name),
		Limits:        readLimits(n.get("limits")),
		Team:          n.get("team").text(),
		Budget:        readBudget(n.get("budget")),
		UserBudget:    readBudget(n.get("user_budget")),
		SessionBudget: readSessionBudget(n.get("session_budget")),
		Tools:         each(n.get("tools"), (*node).name),
		Policy:        readPolicy(n.get("policy")),
		Metadata:      readMetadata(n.get("metadata")),
		LogBodies:     n.get("log_bodies").boolean(false),
	}
}

func readHash(secret, digest *node) (hash [sha256.Size]byte) {
	switch {
	case secret.given() && digest.given():
		digest.advise("keep one of them", "cannot go with key")
	case secret.given():
		return sha256.Sum256([]byte(secret.secret()))
	case digest.given():
		decoded, err := hex.DecodeString(digest.text())
		if err != nil || len(decoded) != len(hash) {
			digest.fail("must be 64 hexadecimal digits")
		}
		copy(hash[:], decoded)
	}
	return hash
}

// readExpiry lets a bare date last to its end, in UTC.
func readExpiry(n *node) time.Time {
	if day, err := time.Parse(time.DateOnly, n.text()); err == nil && day.Year() < 9999 {
		return day.AddDate(0, 0, 1)
	} else if err == nil {
		// JSON has no way to write the year 10000.
		return day
	}
	moment, err := time.Parse(time.RFC3339, n.scalar)
	if err != nil && n.given() {
		n.mustBe("a date such as 2027-12-31, or a time such as 2027-12-31T18:00:00Z")
	}
	return moment
}
