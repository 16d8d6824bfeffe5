package admin

import (
	"errors"
	"io"
	"net/http"

	"drover/internal/access"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
	"drover/internal/server/respond"
)

const maxKeyBody = 64 << 10

func (a API) listKeys(w http.ResponseWriter, _ *http.Request) error {
	reply := list[keyView]{Data: []keyView{}}
	for _, entry := range a.Access.Snapshot().SortedKeys() {
		reply.Data = append(reply.Data, a.view(*entry, ""))
	}
	respond.JSON(w, http.StatusOK, reply)
	return nil
}

func (a API) getKey(w http.ResponseWriter, r *http.Request) error {
	entry, err := a.Access.Snapshot().Key(keyName(r))
	if err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, a.view(entry, ""))
	return nil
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
	secret, err := a.Access.CreateKey(r.Context(), *key)
	if err != nil {
		return err
	}
	if secret == "" {
		secret = body.Get("key").String()
	}
	respond.JSON(w, http.StatusCreated, keyView{key: key, secret: secret})
	return nil
}

func (a API) updateKey(w http.ResponseWriter, r *http.Request) error {
	patch, err := readObject(w, r)
	if err != nil {
		return err
	}
	entry, err := a.Access.UpdateKey(r.Context(), keyName(r), func(old *config.Key) (*config.Key, error) {
		return patchKey(old, patch)
	})
	if err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, a.view(entry, ""))
	return nil
}

func (a API) rotateKey(w http.ResponseWriter, r *http.Request) error {
	entry, secret, err := a.Access.RotateKey(r.Context(), keyName(r))
	if err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, a.view(entry, secret))
	return nil
}

func (a API) deleteKey(w http.ResponseWriter, r *http.Request) error {
	name := keyName(r)
	if err := a.Access.RevokeKey(r.Context(), name); err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, map[string]any{"name": name, "deleted": true})
	return nil
}

func patchKey(old *config.Key, patch rawjson.Value) (*config.Key, error) {
	for _, field := range []string{"key", "key_sha256"} {
		if patch.Get(field).Exists() {
			return nil, chat.Invalid(field, "cannot be changed; rotate the key for a new secret")
		}
	}
	if name := patch.Get("name"); name.Exists() && name.String() != old.Name {
		return nil, chat.Invalid("name", "cannot be changed, because the key's spend is kept under it")
	}
	entry, err := entryOf(old)
	if err != nil {
		return nil, err
	}
	var merged rawjson.Writer
	mergePatch(&merged, entry, patch)
	return config.ParseKey(merged.Bytes())
}

// keyView is a key as replies show it: its entry, its source and perhaps its new secret.
type keyView struct {
	key                *config.Key
	fromFile, stranded bool
	secret             string
}

func (a API) view(entry access.Entry, secret string) keyView {
	return keyView{key: entry.Key, fromFile: entry.FromFile, stranded: entry.Stranded() && !a.TeamsUnknown, secret: secret}
}

func (v keyView) MarshalJSON() ([]byte, error) {
	entry, err := entryOf(v.key)
	if err != nil {
		return nil, err
	}
	source := "api"
	if v.fromFile {
		source = "config"
	}
	var w rawjson.Writer
	w.Object().MembersOf(entry).Key("source").String(source)
	if v.stranded {
		w.Key("stranded").Bool(true)
	}
	if v.secret != "" {
		w.Key("key").String(v.secret)
	}
	return w.EndObject().Bytes(), nil
}

func entryOf(key *config.Key) (rawjson.Value, error) {
	entry, err := key.MarshalJSON()
	if err != nil {
		return rawjson.Value{}, err
	}
	return rawjson.Parse(entry)
}

func keyName(r *http.Request) string { return respond.PathParam(r, "name") }

func readObject(w http.ResponseWriter, r *http.Request) (object rawjson.Value, err error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxKeyBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return object, chat.Errorf(http.StatusRequestEntityTooLarge, chat.CodeTooLarge, "a key's entry may have at most %d KiB", maxKeyBody>>10)
	}
	if err == nil {
		object, err = rawjson.Parse(body)
	}
	if err != nil {
		return object, chat.Errorf(http.StatusBadRequest, chat.CodeInvalidJSON, "the body is not JSON: %v", err)
	}
	if object.Kind() != rawjson.Object {
		return object, chat.Invalid("", "the body must be a JSON object")
	}
	return object, nil
}
