package rawjson

// MergePatch returns target with patch applied, as RFC 7396 defines: objects
// merge, null removes a member, and any other value replaces.
func MergePatch(target, patch Value) []byte {
	var w Writer
	w.merge(target, patch)
	return w.Bytes()
}

func (w *Writer) merge(target, patch Value) {
	if patch.Kind() != Object {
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
			w.Key(string(name)).merge(target.Get(name.String()), value)
		}
	}
	w.EndObject()
}
