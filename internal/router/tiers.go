package router

import (
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"drover/internal/chat"
	"drover/internal/config"
)

// The levels, as in config.TierNames.
const (
	simple = iota
	moderate
	complexLevel
)

// scoreTiers rates a request by its length and its tools.
func scoreTiers(route *config.Route, req *chat.Request) (level int, plan Plan) {
	words, tools := questionWords(req), len(req.Tools)
	plan.Score = tiersScore(words, tools, route.ToolWeight)
	plan.Reason = "score " + number(plan.Score) + " (" + amount(words, "word") + ", " + amount(tools, "tool") + ") is "
	switch spoken := countSpoken(req.Messages); {
	case spoken > route.EscalateAfter:
		level = complexLevel
		plan.Reason = strconv.Itoa(spoken) + " messages are more than " + strconv.Itoa(route.EscalateAfter)
	case plan.Score < route.Threshold:
		level = simple
		plan.Reason += "below " + number(route.Threshold)
	case plan.Score < 3*route.Threshold:
		level = moderate
		plan.Reason += "below " + number(3*route.Threshold)
	default:
		level = complexLevel
		plan.Reason += "at least " + number(3*route.Threshold)
	}
	plan.Reason += ": " + config.TierNames[level]
	return level, plan
}

func questionWords(req *chat.Request) (words int) {
	for _, part := range lastQuestion(req) {
		if part.Kind == chat.TextPart {
			words += countWords(part.Text.Bytes())
		}
	}
	return words
}

// tiersScore divides last, so that 1.3 × 100 is exactly 130.
func tiersScore(words, tools int, toolWeight float64) float64 {
	return (13*float64(words) + 10*toolWeight*float64(tools)) / 10
}

func number(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

func amount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// isToolRound reports whether a message belongs to a tool round and not to the conversation.
func isToolRound(m *chat.Message) bool { return m.Has(chat.CallPart) || m.Has(chat.ResultPart) }

// lastQuestion returns the last thing that the user said, or the texts to embed.
func lastQuestion(req *chat.Request) (question []chat.Part) {
	for i := range slices.Backward(req.Messages) {
		if m := &req.Messages[i]; m.Role == chat.User && !isToolRound(m) {
			return m.Parts
		}
	}
	for _, input := range req.Inputs {
		question = append(question, chat.Part{Kind: chat.TextPart, Text: input.Text})
	}
	return question
}

// countSpoken counts user and assistant messages outside tool rounds.
func countSpoken(messages []chat.Message) (n int) {
	for _, turn := range chat.Turns(messages) {
		// Responses splits one assistant message into items, so a call marks its whole turn.
		calls := slices.ContainsFunc(turn, func(m chat.Message) bool { return m.Has(chat.CallPart) })
		for i := range turn {
			m := &turn[i]
			if m.Role == chat.User && !isToolRound(m) || m.Role == chat.Assistant && !calls && m.Has(chat.TextPart) {
				n++
			}
		}
	}
	return n
}

// countWords counts runs between spaces, and each Chinese or Japanese character.
func countWords(text []byte) (words int) {
	inWord := false
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		switch {
		case r >= 0x2E80 && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) || r == 'ー'):
			words++
			inWord = false
		case unicode.IsSpace(r), r >= 0x3000 && unicode.IsPunct(r): // Full-width punctuation stands for a space too.
			inWord = false
		case !inWord:
			words++
			inWord = true
		}
	}
	return words
}
