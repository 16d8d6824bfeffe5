package fake

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"drover/test/harness"
)

var (
	vertexPath = regexp.MustCompile(`^/v1(?:/projects/[\w-]+/locations/[\w-]+)?/publishers/(google|anthropic)/models/([^/:]+):(\w+)$`)
	// vertexUnknownBeta matches those that Vertex is reported to refuse.
	vertexUnknownBeta = regexp.MustCompile(`(prompt-caching|oauth|advanced-tool-use|files-api)[\w-]*`)
	anthropicsDate    = regexp.MustCompile(`-\d{8}$`)
)

// Vertex serves Gemini, its embeddings, and Claude.
func Vertex(model Model) harness.Answer { return vertex(model, Anthropic(model)) }

// VertexOver is Vertex with a given fake of Anthropic's behind it, for Claude alone.
func VertexOver(claude harness.Answer) harness.Answer { return vertex(nil, claude) }

func vertex(model Model, claude harness.Answer) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) {
		route := vertexPath.FindStringSubmatch(seen.URL.EscapedPath())
		switch {
		case seen.Header.Get("X-Goog-Api-Key") != APIKey:
			geminiError(401, "UNAUTHENTICATED", "Request had invalid authentication credentials.")(w, seen)
		case seen.Method == http.MethodGet && seen.URL.Path == "/v1beta1/publishers/google/models":
			harness.JSON(200, `{"publisherModels":[{"name":"publishers/google/models/gemini-3.8-flash"}]}`)(w, seen)
		case route == nil || anthropicsDate.MatchString(route[2]):
			geminiError(404, "NOT_FOUND", "The requested URL was not found.")(w, seen)
		case seen.URL.RawQuery != "" && seen.URL.RawQuery != "alt=sse":
			vertexRefusal("Cannot bind query parameter.")(w, seen)
		case route[1] == "anthropic":
			vertexClaude(claude, route[2], route[3], seen)(w, seen)
		default:
			vertexGemini(model, route[2], route[3], seen)(w, seen)
		}
	}
}

func vertexRefusal(message string) harness.Answer {
	return geminiError(400, "INVALID_ARGUMENT", message)
}

// asIf gives a maker's own fake the request that its own service would have had.
func asIf(maker harness.Answer, path, body string, headers ...string) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) {
		req := seen.Clone(seen.Context())
		req.URL.Path, req.URL.RawPath = path, ""
		for i := 0; i < len(headers); i += 2 {
			req.Header.Set(headers[i], headers[i+1])
		}
		maker(w, &harness.Seen{Request: req, Text: body, JSON: gjson.Parse(body), Number: seen.Number})
	}
}

func vertexClaude(claude harness.Answer, name, method string, seen *harness.Seen) harness.Answer {
	get, counting := seen.JSON.Get, name == "count-tokens"
	refuse := func(message string) harness.Answer { return claudeError(400, "invalid_request_error", message) }
	switch beta := vertexUnknownBeta.FindString(strings.Join(seen.Header["Anthropic-Beta"], ",")); {
	case method != map[bool]string{false: "rawPredict", true: "streamRawPredict"}[get("stream").Bool()], !strings.Contains(seen.URL.Path, "/projects/"):
		return vertexRefusal("The method does not fit the request.")
	case get("anthropic_version").Str != "vertex-2023-10-16":
		return refuse("anthropic_version: Field required")
	case get("model").Exists() != counting, get("[service_tier,speed,inference_geo,mcp_servers,container]").Raw != "[]":
		return refuse("Extra inputs are not permitted")
	case beta != "":
		return refuse("Unexpected value(s) `" + beta + "` for the `anthropic-beta` header.")
	case slices.ContainsFunc(get("@dig:source").Array(), func(source gjson.Result) bool { return source.Get("type").Str == "url" }):
		return refuse("URL sources are not supported")
	case get(`tools.#(type%"web_fetch*")`).Exists(), get(`tools.#(type%"code_execution*")`).Exists():
		return refuse("tools: the tool type is not supported")
	}
	path := "/v1/messages"
	if counting {
		path, name = path+"/count_tokens", get("model").Str
	}
	body, _ := sjson.Delete(seen.Text, "anthropic_version")
	body, _ = sjson.Set(body, "model", strings.Replace(name, "@", "-", 1))
	return asIf(claude, path, body, "X-Api-Key", APIKey, "Anthropic-Version", "2023-06-01")
}

func vertexGemini(model Model, name, method string, seen *harness.Seen) harness.Answer {
	for _, file := range seen.JSON.Get("@dig:fileData").Array() {
		if file.Get("mimeType").Str == "" {
			return vertexRefusal("Unable to submit request because it must have a mimeType parameter.")
		}
	}
	switch takesContent := strings.HasPrefix(name, "gemini-embedding-2"); {
	case method == "generateContent", method == "streamGenerateContent":
		return asIf(Gemini(model), "/models/"+name+":"+method, seen.Text, "X-Goog-Api-Key", APIKey)
	case method == "countTokens":
		r := geminiRequest{Conversation: &Conversation{Seen: seen}, model: name}
		if err := cmp.Or(onlyFields(seen.JSON, "contents systemInstruction tools generationConfig"), r.tools(), r.contents()); err != nil {
			return vertexRefusal(err.Error())
		}
		return harness.JSON(200, `{"totalTokens":42}`)
	case method == "embedContent" && takesContent:
		return vertexEmbedContent(seen.JSON)
	case method == "predict" && !takesContent:
		return vertexPredict(name, seen.JSON)
	}
	return vertexRefusal("The model does not support " + method + ".")
}

func vertexEmbedContent(body gjson.Result) harness.Answer {
	config := body.Get("embedContentConfig")
	if err := cmp.Or(onlyFields(body, "content embedContentConfig"), onlyFields(config, "outputDimensionality taskType title")); err != nil {
		return vertexRefusal(err.Error())
	}
	vector := Vector(body.Get("content.parts.0.text").Str, int(config.Get("outputDimensionality").Int()))
	return harness.JSON(200, encode(object{"embedding": object{"values": vector}, "usageMetadata": object{"promptTokenCount": TokensPerInput}}))
}

// vertexPredict takes a token for four bytes where it checks limits.
func vertexPredict(name string, body gjson.Result) harness.Answer {
	instances, tokens := body.Get("instances").Array(), 0
	var predictions []object
	for _, instance := range instances {
		if err := cmp.Or(onlyFields(body, "instances parameters"), onlyFields(instance, "content task_type title")); err != nil {
			return vertexRefusal(err.Error())
		}
		text := instance.Get("content").Str
		tokens += len(text) / 4
		predictions = append(predictions, object{"embeddings": object{
			"values":     Vector(text, int(body.Get("parameters.outputDimensionality").Int())),
			"statistics": object{"token_count": TokensPerInput, "truncated": len(text)/4 > 2048},
		}})
	}
	if len(instances) > 250 || len(instances) > 1 && strings.HasPrefix(name, "gemini-") || tokens > 20_000 {
		return vertexRefusal("Unable to submit request because it has too many instances or tokens.")
	}
	return harness.JSON(200, encode(object{"predictions": predictions}))
}
