package failure

import (
	"strconv"
	"strings"
	"testing"

	"drover/internal/rawjson"
)

func failed(text string) bool {
	v, isData := Parse(text)
	if !isData {
		v = rawjson.MustParse(strconv.Quote(text))
	}
	return InJSON(v, func(string) bool { return false })
}

func TestFailuresAreKnownHoweverTheyAreWrapped(t *testing.T) {
	for source, texts := range map[string][]string{
		"frameworks": {
			"Error: ValueError('no city')\n Please fix your mistakes.", "Error invoking tool 'rate' with kwargs {'a': 1} with error:\n boom",
			"An error occurred while running the tool. Please try again. Error: boom", "Tool 'rate' timed out after 5 seconds.",
			"No rate for that pair\n\nFix the errors and try again.", "I encountered an error while trying to use the tool. This was the error: boom.",
			"Encountered error in tool call: boom", "An error occurred while invoking the function fx-rate: boom", "Error: Exception while invoking function. Boom",
			"Error executing tool 'rate' with arguments {}: KeyError: 'x'", "<tool_use_error>File does not exist.</tool_use_error>", "Exit code 1\nls: nothing",
			"MCP error -32603: boom", "Tool execution denied.", "Model tried to call unavailable tool 'x'.", "Tool rate not found", "1 validation error for Args\ncity\n  Field required",
			"The tool rate failed: it timed out", "Invalid input for tool rate: Type validation failed", "ToolException: boom",
		},
		"node": {
			"connect ECONNREFUSED db:5432", "getaddrinfo ENOTFOUND api.example", "read ECONNRESET", "fetch failed", "socket hang up", "terminated", "Connect Timeout Error",
			"This operation was aborted", "The operation was aborted due to timeout", "Request failed with status code 503", "timeout of 5000ms exceeded", "Network Error",
			"Cannot read properties of undefined (reading 'rate')", "db.query is not a function", "Unexpected token '<', \"<html>\" is not valid JSON", "[object Object]",
			"ENOENT: no such file or directory, open 'a'", "boom\n    at run (/app/tool.js:10:5)", "Connection terminated unexpectedly", "Response code 404 (Not Found)",
			`relation "rates" does not exist`, `password authentication failed for user "app"`, "sorry, too many clients already", "Maximum call stack size exceeded",
			"Headers Timeout Error", "Client network socket disconnected before secure TLS connection was established", "the database system is starting up",
		},
		"python": {
			"HTTPSConnectionPool(host='a', port=443): Max retries exceeded with url: /", "404 Client Error: Not Found for url: https://a", "[Errno 111] Connection refused",
			"Server error '502 Bad Gateway' for url 'https://a'\nFor more information check: https://b", "All connection attempts failed", "The read operation timed out",
			"'NoneType' object has no attribute 'get'", "division by zero", "list index out of range", "Expecting value: line 1 column 1 (char 0)", "'rate'",
			"requests.exceptions.ReadTimeout: slow", "Traceback (most recent call last):\n  File \"a.py\", line 1", "<urlopen error [Errno -2] Name or service not known>",
			"(psycopg2.OperationalError) could not connect to server", "database is locked", "{'error': \"it's down\"}", "{'ok': False, 'data': None}",
		},
		"go, java and shells": {
			`Get "http://a": dial tcp 10.0.0.1:80: i/o timeout`, "context deadline exceeded", "rpc error: code = Unavailable desc = down", "sql: no rows in result set", "panic: boom",
			"java.net.SocketTimeoutException: Read timed out", "java.lang.NullPointerException", "curl: (7) Failed to connect to a port 80", "bash: jq: command not found", "fatal: not a git repository",
		},
		"drivers and clients": {
			"Failed query: select * from users\nparams: 1", "Knex: Timeout acquiring a connection. The pool is probably full.", "Topology is closed", "jwt expired",
			"Reached the max retries per request limit (which is 20).", "Stream isn't writeable and enableOfflineQueue options is false", "execution expired",
			"remaining connection slots are reserved for non-replication superuser connections", "Net::ReadTimeout with #<TCPSocket:(closed)>",
			"Your credit balance is too low to access the API", "status='error' message='down'", "success=False rate=None", `{"name":"TimeoutError"}`,
			`{"code":"PGRST301","message":"JWT expired","details":null,"hint":null}`,
		},
		"servers": {
			"503 Service Unavailable", "Internal Server Error", "HTTP 429", "Rate limit exceeded. Try again in 20s.", "Invalid API key", "upstream connect error or disconnect/reset before headers",
			"<html><head><title>502 Bad Gateway</title></head><body>nginx</body></html>", "<!DOCTYPE html><title>Just a moment...</title>", `<?xml version="1.0"?><Error><Code>NoSuchKey</Code></Error>`,
			"Failed to fetch article 12", "Unauthorized: token missing", "Lookup for Oslo did not succeed",
			"The exchange returned an error", "Rates could not be retrieved", "The weather service is currently unavailable.",
		},
		"json": {
			`{"error":"down"}`, `{"city":"Oslo","error":{"message":"down"}}`, `{"data":null,"errors":[{"message":"down"}]}`, `{"ok":false}`, `{"success":0}`, `{"success":false,"rate":null}`,
			`{"status":"error","error_message":"down"}`, `{"status":"FAILED"}`, `{"statusCode":500,"body":"x"}`, `{"cod":"404","message":"city not found"}`, `{"status":"REQUEST_DENIED","results":[]}`,
			`{"type":"https://a/probs/out-of-credit","title":"No credit","detail":"None left"}`, `{"detail":"No such pair"}`, `{"message":"Forbidden"}`, `{"code":-32000,"message":"odd"}`,
			`{"content":[{"type":"text","text":"x"}],"isError":true}`, `[{"type":"text","text":"fetch failed"}]`, `{"result":"connect ETIMEDOUT 10.0.0.1:443"}`, `{"exit_code":2,"stdout":""}`,
			`{"name":"AxiosError","message":"x","config":{}}`, `{"errno":-111,"code":"ECONNREFUSED","syscall":"connect"}`, `{"errorMessage":"x","errorType":"Runtime"}`, `{"Error Message":"bad call"}`,
			`{"error":"cut sho`, `{"cause":{"errno":-111}}`, `{"code":"ETIMEDOUT"}`, `{"title":"Service Unavailable","detail":"x"}`, `{"city":"Oslo","message":"Internal Server Error"}`,
		},
	} {
		for _, text := range texts {
			for _, wrapped := range []string{text, strconv.Quote(text), `{"result":` + strconv.Quote(text) + `}`} {
				if !failed(wrapped) {
					t.Errorf("%s: %s passes for a result", source, wrapped)
				}
			}
		}
	}
}

func TestOrdinaryResultsAreNoFailures(t *testing.T) {
	for _, text := range []string{
		"", "Sunny, 18 °C", "404", "500 grams of flour", "Flight 503 leaves at 10:40", "No results", "No errors found.", "12 passed, 0 failed", "The merger failed in 1998.",
		"Error handling in Go is explicit: functions return an error value.", "Errors are values.", "Error-correcting codes add redundancy.", "Error rate: 0.2% over the last hour",
		"ECONNREFUSED means that nothing listens on the port.", "How to fix 502 Bad Gateway in nginx", "A TypeError is raised when an operation gets the wrong type.",
		"Heart failure affects millions.", "Exceptional views of the fjord", "Terror at Sea (1998)", "The margin of error is 3 points.", "Invalides is a Paris metro station", "Timeout is set to 30 seconds",
		"Order 7 was cancelled by the customer.", "Conflict of interest policy, version 3", "def f():\n    raise ValueError('not found')", "Room 404 is on the fourth floor",
		"Area code 415", "A visa is required", "Exception handling in Java uses try and catch.", "Common causes of a 500 Internal Server Error include bad settings.",
		"Networks fail. A request timed out, and so we retried. " + strings.Repeat("This went on for a while. ", 30),
		"<html><head><title>Understanding 404 Not Found</title></head></html>", "<html><title>Rates</title><p>Internal Server Error</p></html>",
		`{"error":null,"rate":1.1}`, `{"error":"","data":1}`, `{"error":false}`, `{"errors":[],"data":{}}`, `{"error":0}`, `{"errcode":0,"errmsg":"ok"}`, `{"mean":3,"error":0.02}`, `{"errors":3,"requests":90}`,
		`{"ok":true}`, `{"status":200}`, `{"status":"shipped"}`, `{"status":"cancelled","order":7}`, `{"code":404,"name":"Atlanta"}`, `{"passed":9,"failed":0}`, `{"exit_code":0,"stdout":"Error: none"}`,
		`{"title":"Error: a history","content":"connect ECONNREFUSED"}`, `{"results":[{"title":"TypeError: x is not a function","url":"https://a"}]}`, `{"message":"Hello"}`,
		`[{"job":1,"status":"failed"},{"job":2,"status":"done"}]`, `{"type":"book","title":"Errors"}`, `{}`, `[]`, `null`, `0`, `false`, "{'error': None, 'rate': 1.1}",
	} {
		if failed(text) {
			t.Errorf("%s passes for a failure", text)
		}
	}
}
