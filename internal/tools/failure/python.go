package failure

import (
	"regexp"
	"strings"

	"drover/internal/rawjson"
)

var (
	pythonToken    = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\b(?:True|False|None)\b`)
	pythonKeywords = map[string]string{"True": "true", "False": "false", "None": "null"}
	pythonEscapes  = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\n`, "\n")
)

// Parse reads a result as JSON, or as the str() of a Python dict or list, which is what several frameworks send.
func Parse(text string) (_ rawjson.Value, isData bool) {
	v, err := rawjson.Parse([]byte(text))
	if err != nil && (strings.HasPrefix(text, "{'") || strings.HasPrefix(text, "[{'") || strings.HasPrefix(text, "['")) {
		v, err = rawjson.Parse([]byte(pythonToken.ReplaceAllStringFunc(text, pythonToJSON)))
	}
	return v, err == nil
}

func pythonToJSON(token string) string {
	if keyword, ok := pythonKeywords[token]; ok {
		return keyword
	}
	return `"` + string(rawjson.Escape(pythonEscapes.Replace(token[1:len(token)-1]))) + `"`
}
