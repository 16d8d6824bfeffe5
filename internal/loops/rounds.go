package loops

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"drover/internal/cache"
	"drover/internal/chat"
)

// call is a tool call, with a digest of its name, its arguments and its result.
type call struct {
	tool   string
	digest uint64
}

// round is the calls of one reply.
type round []call

func (r round) tools() []string {
	names := make([]string, len(r))
	for i, c := range r {
		names[i] = c.tool
	}
	return names
}

// digests is the same for any order of the calls.
func (r round) digests() []uint64 {
	digests := make([]uint64, len(r))
	for i, c := range r {
		digests[i] = c.digest
	}
	slices.Sort(digests)
	return digests
}

// latestRounds returns up to so many of the rounds since the user last spoke, oldest first.
func latestRounds(messages []chat.Message, most int) (rounds []round) {
	for end := len(messages); end > 0 && len(rounds) < most; {
		resultsStart := startOf(messages[:end], chat.User)
		results, userSpoke := resultsIn(messages[resultsStart:end])
		if userSpoke {
			break
		}
		end = startOf(messages[:resultsStart], chat.Assistant)
		if r := pair(messages[end:resultsStart], results); len(r) > 0 {
			rounds = append(rounds, r)
		}
	}
	slices.Reverse(rounds)
	return rounds
}

// startOf finds the start of the messages of a role that a history ends with. System messages part no turn.
func startOf(messages []chat.Message, role chat.Role) int {
	start := len(messages)
	for start > 0 && (messages[start-1].Role == role || messages[start-1].Role == chat.System) {
		start--
	}
	return start
}

// resultsIn lists results by their call's id, which some models give to several calls.
func resultsIn(turn []chat.Message) (results map[string][]*chat.Part, userSpoke bool) {
	results = map[string][]*chat.Part{}
	for _, message := range turn {
		for i := range message.Parts {
			switch p := &message.Parts[i]; {
			case message.Role == chat.System, p.Kind == chat.TextPart && p.Text.IsBlank():
			case p.Kind == chat.ResultPart:
				results[p.ID] = append(results[p.ID], p)
			default:
				return nil, true
			}
		}
	}
	return results, false
}

func pair(reply []chat.Message, results map[string][]*chat.Part) (r round) {
	for p := range chat.PartsOf(reply) {
		if waiting := results[p.ID]; p.Kind == chat.CallPart && len(waiting) > 0 {
			r, results[p.ID] = append(r, call{p.Name, digestOf(p, waiting[0])}), waiting[1:]
		}
	}
	return r
}

func digestOf(call, result *chat.Part) uint64 {
	d := digest{xxhash.New()}
	if arguments, _ := call.ArgumentsObject(); arguments.Exists() {
		d.add([]byte(call.Name), cache.Canonical(nil, arguments))
	} else { // Free text, as a custom tool takes, or broken JSON.
		d.add([]byte(call.Name), call.Arguments().Bytes())
	}
	d.add([]byte(strconv.FormatBool(result.IsError)), result.ResultText().Bytes())
	for _, p := range result.Content {
		if p.Media != nil {
			d.add(p.Media.Base64, p.Media.URL, p.Media.FileID)
		} else if p.Kind != chat.TextPart {
			d.add(p.Source.Raw(), p.Text)
		}
		if p.Seal != nil {
			d.add(p.Seal.Data.Raw())
		}
	}
	return d.Sum64()
}

type digest struct{ *xxhash.Digest }

// add ends each field with its length, so that none runs into the next.
func (d digest) add(fields ...[]byte) {
	for _, field := range fields {
		_, _ = d.Write(field) // A hash cannot fail.
		_, _ = d.Write(binary.BigEndian.AppendUint64(nil, uint64(len(field))))
	}
}
