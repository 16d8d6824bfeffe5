// Package failure tells a tool's failure from its result. Chat Completions has no mark for one, and
// frameworks such as Vercel's AI SDK and LlamaIndex send an exception's bare message, so the words decide.
// A doubtful case counts as a failure: that costs a miss, where the other mistake is served until it expires.
package failure

import (
	"regexp"
	"strings"
	"sync"
)

const (
	// window is how much of each end of a text is read.
	window = 1024
	// maxMessage is the longest text that is taken for a bare message. A longer one has to begin or end as a failure does.
	maxMessage = 600
	// maxSentences is the longest line that is read whole. A longer one is prose unless its first sentence tells.
	maxSentences = 160
)

// anyOf matches any of the patterns in any case, between before and after. It compiles on
// first use, since these take megabytes, and many gateways never need them.
func anyOf(before, after string, patterns ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)` + before + `(?:` + strings.Join(patterns, "|") + `)` + after)
	})
}

const (
	httpReason = `bad request|unauthori[sz]ed|payment required|forbidden|not found|method not allowed|not acceptable|request time-?out|conflict|gone|` +
		`(?:payload|content|request entity) too large|unsupported media type|unprocessable (?:entity|content)|too many requests|` +
		`(?:internal )?server error|not implemented|bad gateway|service (?:temporarily )?unavailable|gateway time-?out`
	errno = `(?-i:E(?:CONN[A-Z]+|TIMEDOUT|SOCKETTIMEDOUT|NOTFOUND|AI_[A-Z]+|(?:HOST|NET)(?:UNREACH|DOWN)|PIPE|NOENT|ACCES|PERM|EXIST|ISDIR|NOTDIR|[MN]FILE|NOSPC|NOMEM|` +
		`BUSY|ADDR[A-Z]+|PROTO|ROFS|INVAL|AGAIN)|(?:UND_)?ERR_[A-Z_]+|CERT_HAS_EXPIRED|DEADLINE_EXCEEDED|RESOURCE_EXHAUSTED|PERMISSION_DENIED|UNAUTHENTICATED)`
	// exceptionName is the class of an exception, with any package.
	exceptionName = `(?-i:(?:[\w$]+(?:\.|::))*(?:[A-Z][\w$]*(?:Error|Exception|Fault)|Exception|Error|(?:Read|Connect|Open|Write|Pool)Timeout))`
	// machinery is what fails when a tool does, as opposed to what a result may tell of.
	machinery = `tool|function|request|call|command|query|fetch|search|lookup|operation|execution|invocation|connection|connect|handshake|authentication|authori[sz]ation|` +
		`validation|verification|download|upload|read|write|parsing|api|server|service|backend|upstream|database|db|host|endpoint|provider|network|socket|process|script|navigation|client|task|loop|pool|statement|\w+\(\)`
	// trouble is what happens to it.
	trouble = `failed|timed out|crashed|aborted|cancell?ed|interrupted|errored|throttled|disconnected|unavailable|unreachable|overloaded|offline|gone away|` +
		`is (?:\w+ly )?(?:down|closed|locked|starting up|shutting down|under maintenance)|not (?:available|responding|reachable|configured|executed)|did not (?:respond|succeed|complete)`
)

var (
	// opening is how a report of any length begins.
	opening = anyOf(`^[\s\[(*#>!❌⚠️🚫]*`, ``,
		`(?:(?:tool|api|http|mcp|rpc|sql|database|network|connection|internal|server|client|unexpected|unknown|fatal|runtime|execution|validation|syntax|parse|request|system) ){0,3}`+
			`(?:error|err|exception|failure|failed|fatal|panic)(?: ?[\[(#]?-?\w*\d+[\])]?)?(?:\s*[:!\]]|\*\*|\s+[-–—]\s|\.?\s*$)`,
		`(?:(?:uncaught|unhandled|caught) (?:\(in promise\) )?)?`+exceptionName+`(?: \[\w+\])?(?:[:()]|\s*$)`,
		`(?:fehler|erreur|errore|erro|fout|ошибка|错误|錯誤|エラー|오류)\s*[:：]`,
		`(?:an? )?(?:\w+ )?(?:error|exception) (?:has |was )?(?:occur+ed|encountered|thrown|raised)\b`,
		`(?:(?:i'm )?sorry\W+|oops\W+)?(?:(?:i |we )?encountered (?:an? )?(?:\w+ )?(?:error|exception)|there was an? (?:\w+ )?(?:error|problem)|something went wrong)`,
		`error (?:executing|calling|invoking|running|fetching|while|when|during|code|from|in (?:tool|call|function|code))\b[^\n]{0,200}:`,
		`\{\s*["']?error["']?\s*:\s*(?:["'][^"']|\{|true|`+exceptionName+`)`, `traceback \(most recent`, `exception in thread`, `unhandled (?:exception|(?:promise )?rejection)`, `thread '[^']*' panicked`, `npm (?:err!|error)`,
		`<(?:tool_use_error|tool_error|error)>`, `(?:curl|wget): \(?\d*\)?`, `errno -?\d+\]`, `winerror \d+\]`, `exit (?:code|status):? -?[1-9]`,
		`HTTP/[\d.]+ [45]\d\d\b`, `[45]\d\d (?:client|server) error`, `\d+ validation errors?\b`,
		`(?:failed|unable) to \w+[^\n]{0,200}:`, `failed (?:`+machinery+`):`, `(?:tool|function|command|code)(?: \S+){0,3} (?:failed|timed out|raised)\b`, `the tool \S+ failed`,
		`invalid (?:input|arguments?|parameters?) for (?:tool|function)`, `https?connectionpool\(`, `(?:get|post|put|patch|delete|head) "\w+://[^"]*": `,
		`(?:status\s*=\s*["']?(?:error|failed)\b|(?:ok|success)\s*=\s*false\b|error\s*=\s*["'][^"'])`, // The str() of a Pydantic model.
		`the user doesn't want to (?:proceed|take)`, `request interrupted by user`,
	)
	// closing is the advice that frameworks add to an error.
	closing = anyOf(``, `\W*$`, `fix the errors and try again`, `please fix your mistakes`, `is a required property`, `take care not to repeat previous errors[^\n]*\s*[^\n]*`)
	// stack matches a frame of a JavaScript, Java, .NET, Python or Go stack trace.
	stack = regexp.MustCompile(`\A(?:[^\n]*\n){1,2}(?:\s+at \S[^\n]*(?::\d+\)?|:line \d+)(?:\n|$)|\s+File "[^"]+", line \d+|goroutine \d+ \[)`)

	// bareOpening is how a bare message begins.
	bareOpening = anyOf(`^\W*`, `\b`,
		`(?:(?:i'm )?sorry\W+)?(?:i |we )?(?:(?:was|am|were|are) )?(?:failed to|unable to|could ?n[o']t|can ?not|can't) (?-i:[a-z]+|[A-Z]+)`,
		`(?:error|exception|failure) (?:\w+ing|in|on|at|with|while|when|during|from|code|\d+)`,
		exceptionName+` with`, `(?:\w+: )?timeout \w+ing (?:an?|the|for|to)`,
		`(?:`+httpReason+`|timeout|(?:\d+ )?unavailable): \S+`, `(?-i:READONLY|WRONGTYPE|NOAUTH|CLUSTERDOWN)`,
		`invalid|malformed|illegal (?:argument|state|character|operation)|unsupported|unrecogni[sz]ed|missing (?:required|parameter|argument|field|api|env|credentials)|no such|not (?:authori[sz]ed|authenticated|allowed|permitted|connected)`,
		`unknown (?:tool|function|error|host|column|command|argument|parameter|city|currency|symbol|user|id)`,
		`unexpected (?:token|end|eof|error|character|status|response|exception)`,
		`(?:http ?(?:error|status)?|status(?: code)?|response(?: code| status)?)\W{1,3}[45]\d\d`, `[45]\d\d\W{1,3}(?:`+httpReason+`|status code|error)`,
		`timed? ?out (?:after|waiting|while|of|error|exceeded|expired|reached|connecting|\d+\w*)`, `expecting (?:value|property name)`,
	)
	// whole is a message that says nothing else.
	whole = anyOf(`^\W*`, `\W*$`, httpReason, `timed? ?out|terminated|aborted|killed|eof|undefined|object object|unavailable|overloaded|throttled`)
	// missingKey is all that Python's KeyError says.
	missingKey = regexp.MustCompile(`^'\w+'$`)
	// phrase is the wording of runtimes, drivers and HTTP libraries, anywhere in a bare message's first line.
	phrase = anyOf(`\b`, `\b`,
		errno, exceptionName+`: \S+`, `errno \d+`, `sqlstate`, `(?-i:ORA-\d{5}|SQLITE_[A-Z]+)`, `(?:rpc|pq|sql|redis|x509|tls|ssl|json|yaml): \w+`,
		`(?:`+machinery+`|attempts|retries)(?: [^\s,]+){0,3} (?:`+trouble+`)`,
		`(?:`+machinery+`|internal|unknown|unexpected|http|syntax|protocol|i/o|ssl|tls|dns|proxy|timeout) (?:error|failure|timeout|exception)`,
		`(?:connection|socket|stream|channel|pool)(?: \w+){0,2} (?:refused|reset|closed|lost|terminated|ended|exhausted|dropped)`, `actively refused`, `lost connection`, `premature close`, `circuit (?:breaker )?(?:is )?open`, `socket hang up`, `other side closed`,
		`topology (?:is closed|was destroyed)`, `stream isn't writeable`, `connection slots are reserved`,
		`broken pipe`, `no route to host`, `no such (?:host|file|table|column|tool)`, `getaddrinfo`, `name or service not known`, `name resolution`, `dial (?:tcp|udp|unix)`,
		`(?:server|peer|remote end) (?:disconnected|closed|hung up)`, `empty reply from server`, `no healthy upstream`, `upstream connect`, `timed out`, `unexpected eof`, `context cancell?ed`,
		`(?:deadline|timeout|quota|rate|limit|retries|size|depth)(?: of \S+)? (?:has been |was )?(?:exceeded|exhausted|reached|expired)`, `exceeded (?:your|the|its) (?:\w+ ){0,2}(?:quota|limit)`, `max(?:imum)? retries`,
		`(?:returned|responded with|reported|threw|raised|hit|got) an? (?:\w+ )?(?:error|exception)`, `failed(?: (?:with|due to|after \d+ (?:attempts|retries|tries))|: \S+|\W*$)`,
		`(?:failed to|unable to|could ?n[o']t|can ?not|can't) (?:be )?(?:connect|resolve|reach|fetch|retrieve|parse|load|open|read|acquire|authenticate|execute|process)\w*`,
		`rate.?limited`, `too many (?:requests|connections|clients|open files|redirects)`, `(?:try again|retry) (?:later|in|after|shortly)`, `please (?:try again|retry)`, `temporarily unavailable`,
		`(?:permission|access|execution|call) (?:is |was )?denied`, `operation not permitted`, `(?:invalid|incorrect|missing|expired|bad) (?:api.?key|(?:access )?token|credentials)`,
		`(?:token|jwt|signature|session|certificate|key|execution) (?:has |is )?expired`, `credit balance is too low`, `self.signed certificate`, `certificate verify failed`, `insufficient (?:permissions?|privileges|credits|quota)`,
		`(?:status|response|returned|responded with|http)\W{1,3}[45]\d\d\W*$`, `(?:status code|responded with(?: status)?|returned (?:http|status)(?: code)?|http response code)\W{1,3}[45]\d\d`, `[45]\d\d\W{1,3}(?:`+httpReason+`)`,
		`bad gateway|gateway time-?out`, `non-zero exit`, `exit(?:ed with)? (?:code|status) -?[1-9]\d*`, `segmentation fault`, `out of memory`, `no space left`, `deadlock detected`,
		`(?:not found|does not exist|is not set)(?:\W*$|: \S+)`, `(?:^\W*\w+\W*|key|parameter|argument|field|token) is required`, `violates \S+(?: key)? constraint`, `constraint failed`,
		`is not (?:a function|defined|iterable|a constructor|an object|valid json|a valid \w+|json serializable)`, `object (?:has no attribute|is not \w+|reference not set)`, `(?:division|divide) by zero`,
		`index (?:\S+ )?out of (?:range|bounds)`, `nil pointer dereference`, `(?:positional|keyword-only) arguments?`, `circular structure`, `unexpected keyword argument`, `values to unpack`,
		`no module named`, `codec can't \w+`, `indices must be integers`, `not supported between instances`, `unhashable type`, `unavailable tool`, `arguments are malformed`,
	)
	// explanation marks words that tell about errors, or of there being none.
	explanation = anyOf(`\b`, `\b`,
		`means|refers to|indicates|signals|stands for|describes|discusses|covers|tells|shows|explains?|explained|causes (?:of|include)|caused by an?|fixing|debugging|compared|(?:occurs?|happens?|appears?|raised|thrown|returned|sent) (?:when|if)`,
		`(?:is|are) (?:an?|one of|usually|often|typically|commonly)`, `how to|what is|what does|why|(?:guide|tutorial|article|chapter|introduction|tips|book|post) (?:to|about|on|for)|understanding|troubleshooting|best practices`,
		`(?:error|exception)[- ](?:handling|correct\w+|rates?|budgets?|bars?|logging|reporting|tracking|monitoring|boundar\w+)(?: (?:in|is|are|with|for|and|of|was|codes?)\b|:? \d\S*)`,
		`(?:no|0|zero|without) (?:\w+ )?(?:errors?|failures?|failed|exceptions?)`, `was (?:fixed|resolved)`, `successfully`,
	)

	markup   = anyOf(`^\s*<`, `\b`, `!doctype`, `\?xml`, `html`, `head`, `body`, `h1`, `title`, `\w+:envelope`)
	xmlFault = regexp.MustCompile(`(?i)^\s*(?:<\?xml[^>]*>\s*)?<(?:error|errors|errorresponse)[\s>]|<\w+:fault[\s>]`)
	heading  = regexp.MustCompile(`(?is)<(?:title|h1)[^>]*>([^<]*)`)
	// errorPage is a heading that only a page in place of the wanted one has.
	errorPage = anyOf(`^\s*`, ``, `just a moment`, `attention required`, `(?:whitelabel|application|runtime) error`, `(?:site |down for |under )+maintenance`, `[45]\d\d\s*(?:$|[-:|–])`, `page not found`, `.*\| [45]\d\d: `)
)

// InText reports whether a result that is not JSON tells of a failure.
func InText(text string) bool {
	text = strings.TrimSpace(text)
	head, tail := text[:min(len(text), window)], text[max(0, len(text)-window):]
	switch {
	case markup().MatchString(head):
		return inMarkup(text[:min(len(text), 16*window)])
	case opening().MatchString(head), closing().MatchString(tail), stack.MatchString(head):
		return true
	}
	firstLine, _, _ := strings.Cut(head, "\n")
	if len(text) > maxMessage || explanation().MatchString(firstLine) {
		return false
	}
	if len(firstLine) > maxSentences {
		firstLine, _, _ = strings.Cut(firstLine, ". ")
	}
	return whole().MatchString(text) || missingKey.MatchString(text) || bareOpening().MatchString(firstLine) || phrase().MatchString(firstLine)
}

func inMarkup(page string) bool {
	for _, found := range heading.FindAllStringSubmatch(page, 2) {
		if !explanation().MatchString(found[1]) && (errorPage().MatchString(found[1]) || InText(found[1])) {
			return true
		}
	}
	return xmlFault.MatchString(page)
}
