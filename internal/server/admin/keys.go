package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"drover/internal/access"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/server/respond"
)

func (a API) listKeys(w http.ResponseWriter, r *http.Request) error {
	who, reply := access.AdminOf(r.Context()), list[json.RawMessage]{Data: []json.RawMessage{}}
	for _, entry := range a.Access.Snapshot().SortedKeys() {
		if who.Sees(entry.Key.Team) {
			reply.Data = append(reply.Data, a.keyView(*entry, ""))
		}
	}
	respond.JSON(w, http.StatusOK, reply)
	return nil
}

func (a API) getKey(w http.ResponseWriter, r *http.Request) error {
	snapshot := a.Access.Snapshot()
	entry, err := visibleKey(r, snapshot)
	if err != nil {
		return err
	}
	return a.showKey(w, http.StatusOK, snapshot, entry.Key.Name, "")
}

func (a API) createKey(w http.ResponseWriter, r *http.Request) error {
	body, err := readObject(w, r)
	if err != nil {
		return err
	}
	key, err := config.ParseKey(body.Raw())
	if err != nil {
		return err
	}
	who := access.AdminOf(r.Context())
	if err := a.checkPastSpend(r.Context(), who, key); err != nil {
		return err
	}
	a.Access.Snapshot().InheritPolicy(who, nil, key)
	next, secret, err := a.Access.CreateKey(r.Context(), *key, func(latest *access.Snapshot) error {
		return latest.CheckGrant(who, nil, key)
	})
	if err != nil {
		return err
	}
	return a.showKey(w, http.StatusCreated, next, key.Name, cmp.Or(secret, body.Get("key").String()))
}

// checkPastSpend keeps a team_admin from a name that was used outside their teams, whose spend the new key would inherit and show.
func (a API) checkPastSpend(ctx context.Context, who access.Admin, key *config.Key) error {
	if who.Role == config.RoleAdmin {
		return nil
	}
	teams, err := a.pastSpend(ctx, key.Name)
	for _, team := range teams {
		if !who.Manages(team.Values[0]) {
			return chat.Errorf(http.StatusConflict, "key_exists", "the name %q has been used outside your teams; choose another", key.Name)
		}
	}
	return err
}

func (a API) updateKey(w http.ResponseWriter, r *http.Request) error {
	patch, err := readObject(w, r)
	if err != nil {
		return err
	}
	next, err := a.Access.UpdateKey(r.Context(), entryName(r), func(latest *access.Snapshot, old *config.Key) (*config.Key, error) {
		for _, field := range []string{"key", "key_sha256"} {
			if patch.Get(field).Exists() {
				return nil, chat.Invalid(field, "cannot be changed; rotate the key for a new secret")
			}
		}
		key, err := patchEntry(old, patch, config.ParseKey)
		if err != nil {
			return nil, err
		}
		who := access.AdminOf(r.Context())
		latest.InheritPolicy(who, old, key)
		return key, latest.CheckGrant(who, old, key)
	}, mayChangeKey(r))
	if err != nil {
		return err
	}
	return a.showKey(w, http.StatusOK, next, entryName(r), "")
}

func (a API) rotateKey(w http.ResponseWriter, r *http.Request) error {
	next, secret, err := a.Access.RotateKey(r.Context(), entryName(r), mayChangeKey(r))
	if err != nil {
		return err
	}
	return a.showKey(w, http.StatusOK, next, entryName(r), secret)
}

func (a API) deleteKey(w http.ResponseWriter, r *http.Request) error {
	if err := a.Access.RevokeKey(r.Context(), entryName(r), mayChangeKey(r)); err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, map[string]any{"name": entryName(r), "deleted": true})
	return nil
}

// visibleKey finds the key in the path. To a team_admin, another team's is not there.
func visibleKey(r *http.Request, snapshot *access.Snapshot) (access.Entry, error) {
	entry, err := snapshot.Key(entryName(r))
	if err == nil && !access.AdminOf(r.Context()).Sees(entry.Key.Team) {
		return access.Entry{}, access.NoSuch("key", entryName(r))
	}
	return entry, err
}

func mayChangeKey(r *http.Request) access.Precondition {
	return func(latest *access.Snapshot) error {
		entry, err := visibleKey(r, latest)
		if err != nil {
			return err
		}
		if !access.AdminOf(r.Context()).Manages(entry.Key.Team) {
			return chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, "the key %q is in none of your teams", entry.Key.Name)
		}
		return checkIfMatch(r, latest.KeyETag(entry.Key))
	}
}

func (a API) showKey(w http.ResponseWriter, status int, snapshot *access.Snapshot, name, secret string) error {
	entry, err := snapshot.Key(name)
	if err != nil {
		return err
	}
	w.Header().Set("ETag", snapshot.KeyETag(entry.Key))
	respond.JSON(w, status, a.keyView(entry, secret))
	return nil
}

// keyView is a key as replies show it: its entry, its source and perhaps its new secret.
func (a API) keyView(entry access.Entry, secret string) json.RawMessage {
	w := startView(entry.Key, entry.FromFile)
	if entry.Stranded() && !a.TeamsUnknown {
		w.Key("stranded").Bool(true)
	}
	if secret != "" {
		w.Key("key").String(secret)
	}
	return w.EndObject().Bytes()
}
