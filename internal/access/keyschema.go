package access

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"

	"drover/internal/config"
	"drover/internal/rawjson"
)

var keySchema = &schema[config.Key]{
	noun: "key",
	query: `SELECT k.name, k.definition, COALESCE(x.definition, '{}'), k.sha256, COALESCE(x.created, 0), COALESCE(x.changed, 0)
		FROM api_keys k LEFT JOIN key_extensions x ON x.name = k.name`,
	decode:  decodeKey,
	insert:  insertKey,
	deletes: []string{"DELETE FROM api_keys WHERE name = $1", "DELETE FROM key_extensions WHERE name = $1"},
	table:   func(s *storedState) *table[config.Key] { return &s.keys },
	team:    func(key *config.Key) string { return key.Team },
}

// The first release does not start if a stored key has any field but these. The others go in key_extensions.
var (
	releasedFields = []string{"name", "team", "expires", "models", "limits", "budget", "user_budget", "tools"}
	releasedPolicy = []string{"tool_arguments", "structured_output", "context", "prompt_caching", "response_cache", "max_tool_rounds", "summary_model"}
)

// partOf returns the fields of an entry that the first release knows, or else the others.
func partOf(entry rawjson.Value, released bool) string {
	var w rawjson.Writer
	copyMembers := func(object rawjson.Value, known []string) {
		for name, value := range object.Members() {
			if field := name.String(); field != "policy" && slices.Contains(known, field) == released {
				w.Member(name, value)
			}
		}
	}
	w.Object()
	copyMembers(entry, releasedFields)
	if policy := entry.Get("policy"); policy.Exists() {
		w.Key("policy").Object()
		copyMembers(policy, releasedPolicy)
		w.EndObject()
	}
	return string(w.EndObject().Bytes())
}

// unusableHash is one that no client can match, since no header holds a line break. The first release would hold a key
// of a stored team to none of the team's bounds, so it is given this hash. The true one goes in the extension.
func unusableHash(hash [sha256.Size]byte) [sha256.Size]byte {
	return sha256.Sum256(append([]byte("no\nsecret"), hash[:]...))
}

func insertKey(ctx context.Context, tx *sql.Tx, stored *storedState, key *config.Key, r record) (row[config.Key], error) {
	data, err := key.MarshalJSON()
	if err != nil {
		return row[config.Key]{}, err
	}
	entry, hash := new(rawjson.Writer).Object().MembersOf(rawjson.MustParse(string(data))), key.Hash
	if stored.teams.rows[key.Team] != nil {
		entry.Key("key_sha256").String(hex.EncodeToString(hash[:]))
		hash = unusableHash(hash)
	}
	whole := rawjson.MustParse(string(entry.EndObject().Bytes()))
	r.definition, r.extension, r.hexHash = partOf(whole, true), partOf(whole, false), hex.EncodeToString(hash[:])
	written := row[config.Key]{r, new(*key)}
	written.value.CacheName = cacheName(key.Name, r.created)
	if _, err := tx.ExecContext(ctx, "INSERT INTO api_keys (name, sha256, definition) VALUES ($1, $2, $3)", key.Name, r.hexHash, r.definition); err != nil {
		return written, err
	}
	// The first release leaves the extension behind when it revokes a key.
	_, err = tx.ExecContext(ctx, `INSERT INTO key_extensions (name, definition, created, changed) VALUES ($1, $2, $3, $4)
		ON CONFLICT (name) DO UPDATE SET definition = $2, created = $3, changed = $4`, key.Name, r.extension, r.created, r.changed)
	return written, err
}

func decodeKey(r record) (*config.Key, error) {
	definition, err := rawjson.Parse([]byte(r.definition))
	if err != nil {
		return nil, err
	}
	extension, err := rawjson.Parse([]byte(r.extension))
	if err != nil {
		return nil, err
	}
	key, err := config.ParseKey(rawjson.MergePatch(definition, extension))
	if err != nil {
		return nil, err
	}
	hash, err := hex.DecodeString(r.hexHash)
	if err != nil || len(hash) != sha256.Size {
		return nil, errors.New("its hash is damaged")
	}
	// The extension's hash holds only until the first release gives the key another secret.
	if [sha256.Size]byte(hash) != unusableHash(key.Hash) {
		key.Hash = [sha256.Size]byte(hash)
	}
	key.CacheName = cacheName(key.Name, r.created)
	return key, nil
}

// cacheName tells a key from all that had its name before. No key's own name has a slash.
func cacheName(name string, created int64) string {
	if created == 0 {
		return ""
	}
	return name + "/" + strconv.FormatInt(created, 10)
}
