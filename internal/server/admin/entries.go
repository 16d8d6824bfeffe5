package admin

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/respond"
)

// This file holds what the routes for keys and for teams share.

const maxEntryBody = 64 << 10

// entryName reads the name in a path. No name starts with a space, so one may be put
// before the names "." and "..", which a browser would otherwise take out of the path.
func entryName(r *http.Request) string { return strings.TrimPrefix(respond.PathParam(r, "name"), " ") }

func readObject(w http.ResponseWriter, r *http.Request) (object rawjson.Value, err error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxEntryBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return object, chat.Errorf(http.StatusRequestEntityTooLarge, chat.CodeTooLarge, "an entry may have at most %d KiB", maxEntryBody>>10)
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

// entryOf writes a key, a team or a part of one as the configuration would.
func entryOf(value any) rawjson.Value {
	entry, _ := json.Marshal(value) // It was read from JSON or YAML, and holds nothing that could fail.
	return rawjson.MustParse(string(entry))
}

// patchEntry applies a merge patch to a key or a team.
func patchEntry[T any](old *T, patch rawjson.Value, parse func([]byte) (*T, error)) (*T, error) {
	entry := entryOf(old)
	if name := patch.Get("name"); name.Exists() && name.String() != entry.Get("name").String() {
		return nil, chat.Invalid("name", "cannot be changed, because spend is kept under it")
	}
	return parse(rawjson.MergePatch(entry, patch))
}

// startView writes a key's or a team's entry and its source, and leaves the object open.
func startView(value any, fromFile bool) *rawjson.Writer {
	source := "api"
	if fromFile {
		source = "config"
	}
	return new(rawjson.Writer).Object().MembersOf(entryOf(value)).Key("source").String(source)
}

// checkIfMatch refuses a change that was made from another version than this one.
func checkIfMatch(r *http.Request, etag string) error {
	header := r.Header.Values("If-Match")
	matches := func(tag string) bool {
		// A proxy that compresses a reply marks its ETag as weak.
		tag = strings.TrimPrefix(strings.TrimSpace(tag), "W/")
		return tag == etag || tag == "*"
	}
	if header == nil || slices.ContainsFunc(strings.Split(strings.Join(header, ","), ","), matches) {
		return nil
	}
	return chat.Errorf(http.StatusPreconditionFailed, "precondition_failed", "%q has changed since you read it, so nothing was saved; read it again", entryName(r))
}
