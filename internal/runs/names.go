package runs

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"drover/internal/billing"
	"drover/internal/chat"
)

// maxTask bounds a task's name.
const maxTask = 128

// TaskOf names the task of a client that names none: its key, and its set of tools.
func TaskOf(key string, tools []chat.Tool) string {
	names := make([]string, len(tools))
	for i := range tools {
		names[i] = tools[i].Name
	}
	slices.Sort(names)
	task := key
	if len(names) > 0 {
		task += "/" + strings.Join(names, ",") // No key's name has a slash.
	}
	return TaskName(task)
}

// maxSession is what the ledger keeps of a label.
const maxSession = 256

// SessionName returns the name under which a client's session id is kept.
func SessionName(id string) string { return bounded(id, maxSession) }

// bounded returns a name that the ledger stores unchanged. One that has to change ends in a hash, and so stays distinct.
func bounded(name string, most int) string {
	if len(name) <= most && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl) {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := "#" + hex.EncodeToString(sum[:8])
	printable := strings.Join(strings.FieldsFunc(strings.ToValidUTF8(name, " "), unicode.IsControl), " ")
	return billing.Clip(printable, most-len(suffix)) + suffix
}

// TaskName returns the name under which a client's task is kept.
func TaskName(task string) string { return bounded(task, maxTask) }
