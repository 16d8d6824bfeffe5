package admin

import "drover/internal/rawjson"

// mergePatch writes target with patch applied, as RFC 7396 defines: objects
// merge, null removes a member, and any other value replaces.
func mergePatch(w *rawjson.Writer, target, patch rawjson.Value) {
	if patch.Kind() != rawjson.Object {
		w.Value(patch)
		return
	}
	w.Object()
	for name, value := range target.Members() {
		if !patch.Get(name.String()).Exists() {
			w.Member(name, value)
		}
	}
	for name, value := range patch.Members() {
		if value.IsSet() {
			// An escaped name is as fit for Key as one that needs no escaping.
			mergePatch(w.Key(string(name)), target.Get(name.String()), value)
		}
	}
	w.EndObject()
}
