package admin

import (
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/keys"
	"drover/internal/rawjson"
	"drover/internal/server/respond"
)

const maxKeyBody = 64 << 10

func (a API) listKeys(w http.ResponseWriter, _ *http.Request) error {
	reply := list[keyView]{Data: []keyView{}}
	for _, entry := range a.Keys.List() {
		reply.Data = append(reply.Data, keyView{Entry: entry})
	}
	respond.JSON(w, http.StatusOK, reply)
	return nil
}

func (a API) getKey(w http.ResponseWriter, r *http.Request) error {
	entry, err := a.Keys.Get(keyName(r))
	if err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, keyView{Entry: entry})
	return nil
}

func (a API) createKey(w http.ResponseWriter, r *http.Request) error {
	body, err := readObject(w, r)
	if err != nil {
		return err
	}
	key, err := a.parseKey(body.Raw())
	if err != nil {
		return err
	}
	secret, err := a.Keys.Create(r.Context(), *key)
	if err != nil {
		return err
	}
	if secret == "" {
		secret = body.Get("key").String()
	}
	respond.JSON(w, http.StatusCreated, keyView{keys.Entry{Key: key}, secret})
	return nil
}

func (a API) updateKey(w http.ResponseWriter, r *http.Request) error {
	patch, err := readObject(w, r)
	if err != nil {
		return err
	}
	key, err := a.Keys.Update(r.Context(), keyName(r), func(old *config.Key) (*config.Key, error) {
		return a.patchKey(old, patch)
	})
	if err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, keyView{Entry: keys.Entry{Key: key}})
	return nil
}

func (a API) rotateKey(w http.ResponseWriter, r *http.Request) error {
	key, secret, err := a.Keys.Rotate(r.Context(), keyName(r))
	if err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, keyView{keys.Entry{Key: key}, secret})
	return nil
}

func (a API) deleteKey(w http.ResponseWriter, r *http.Request) error {
	name := keyName(r)
	if err := a.Keys.Delete(r.Context(), name); err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, map[string]any{"name": name, "deleted": true})
	return nil
}

func (a API) patchKey(old *config.Key, patch rawjson.Value) (*config.Key, error) {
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
	return a.parseKey(merged.Bytes())
}

func (a API) parseKey(entry []byte) (*config.Key, error) {
	key, err := config.ParseKey(entry)
	if err != nil {
		return nil, err
	}
	if key.Team != "" && a.Config().Team(key.Team) == nil {
		return nil, chat.Invalid("team", "is %q, which is not among the configuration's teams", key.Team)
	}
	return key, nil
}

// keyView is a key as replies show it: its entry, its source and perhaps its new secret.
type keyView struct {
	keys.Entry
	secret string
}

func (v keyView) MarshalJSON() ([]byte, error) {
	entry, err := entryOf(v.Key)
	if err != nil {
		return nil, err
	}
	source := "api"
	if v.FromFile {
		source = "config"
	}
	var w rawjson.Writer
	w.Object().MembersOf(entry).Key("source").String(source)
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

func keyName(r *http.Request) string {
	name := chi.URLParam(r, "name")
	// chi matches on the raw path when there is one, and then leaves parameters escaped.
	if unescaped, err := url.PathUnescape(name); err == nil && r.URL.RawPath != "" {
		return unescaped
	}
	return name
}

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
