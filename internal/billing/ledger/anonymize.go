package ledger

import (
	"strings"

	"drover/internal/rawjson"
)

// anonymize takes out the end user, and all that may quote them: bodies, errors' messages, and the session's name.
func (e *entry) anonymize() {
	values, _ := parseLabels(e.labels)
	e.labels = strings.Replace(e.labels, labelLine(User, values[userLabel]), "\n", 1)
	record, _ := rawjson.Parse([]byte(e.json)) // One that cannot be read is emptied.
	w := new(rawjson.Writer)
	writeAnonymous(w, record)
	e.json = string(w.Bytes())
}

// writeAnonymous writes a record, its run or one of its steps.
func writeAnonymous(w *rawjson.Writer, object rawjson.Value) {
	w.Object()
	for key, value := range object.Members() {
		switch name := key.String(); name {
		case "user", "request_body", "reply_body", "message", "detail", "arguments", "result":
		case "session":
			w.Key(name).Value(object.Get("id"))
		case "run":
			writeAnonymous(w.Key(name), value)
		case "steps":
			w.Key(name).Array()
			for _, step := range value.Items() {
				writeAnonymous(w, step)
			}
			w.EndArray()
		default:
			w.Key(name).Value(value)
		}
	}
	w.EndObject()
}
