package failure

import (
	"regexp"
	"slices"
	"strings"

	"drover/internal/rawjson"
)

// maxWrappings bounds how deep in envelopes, lists and strings a failure is looked for.
const maxWrappings = 6

// Members' names are compared in lower case, without punctuation.
var (
	punctuation = strings.NewReplacer("_", "", "-", "", " ", "", "@", "", "$", "")

	errorMembers = strings.Fields(`error errors err exception fault failure errormessage errormessages errormsg errmsg errortext errortype errordescription
		errordetail errordetails errorreason exceptionmessage exceptiontype faultstring faultcode traceback stacktrace validationerrors`)
	// codeMembers are zero when all is well.
	codeMembers    = strings.Fields(`error err errorcode errcode errno exitcode exitstatus returncode`)
	failureFlags   = strings.Fields(`iserror haserror haserrors failed timedout`)
	successFlags   = strings.Fields(`ok success succeeded successful issuccess issuccessful`)
	statusMembers  = strings.Fields(`status statuscode httpstatus httpstatuscode httpcode responsecode cod`)
	verdictMembers = strings.Fields(`status state result outcome type kind response stat`)
	classMembers   = strings.Fields(`name type class code reason`)
	messageMembers = strings.Fields(`message msg detail details reason statustext statusmessage stderr stack note information`)
	// contentMembers hold what a wrapper was given: by MCP, ADK, AWS Lambda, axios and the like.
	contentMembers = strings.Fields(`result results output response data body content text value payload structuredcontent cause meta`)
	// envelopeMembers may stand beside those without making the object a record of its own.
	envelopeMembers = slices.Concat(errorMembers, codeMembers, failureFlags, successFlags, statusMembers, messageMembers, contentMembers,
		strings.Fields(`type code jsonrpc id requestid traceid timestamp path url headers annotations tool toolname stdout documentationurl hint retryafter retryable source`))

	nothing = anyOf(`^\s*`, `\W*$`, ``, `none|null|nil|false|no|n/a|0+|ok|success|no.?errors?`)
	verdict = anyOf(`^`, `$`, `(?:\w+[-_ ]){0,2}(?:error|errored|failed|failure|denied)`, `err|fail|fatal|exception|error-(?:text|json)|(?:\w+.)?(?:timed?.?out|unavailable)|nok|ko`,
		`rate.?limit\w*|over_\w+_limit|invalid.(?:request|argument|input|type)\w*|not.?found|internal|unauthori[sz]ed|forbidden|bad.request|too.many.requests`, errno)
	errorClass = regexp.MustCompile(`^(?:` + exceptionName + `|` + errno + `)$`)
)

// InJSON reports whether a value tells of a failure. It passes over the top-level members that are meant.
func InJSON(v rawjson.Value, meant func(member string) bool) bool {
	if v.Kind() == rawjson.Object {
		return inObject(v, meant, maxWrappings)
	}
	return inValue(v, maxWrappings)
}

func inValue(v rawjson.Value, depth int) bool {
	if depth == 0 {
		return false
	}
	switch v.Kind() {
	case rawjson.Object:
		return inObject(v, func(string) bool { return false }, depth)
	case rawjson.Array:
		// A longer list is a list of records, whatever they tell of.
		const mostParts = 4
		for i, item := range v.Items() {
			if i == mostParts || !inValue(item, depth-1) {
				return false
			}
		}
		return v.Len() > 0
	case rawjson.String:
		if inner, isData := Parse(v.String()); isData {
			return inValue(inner, depth-1)
		}
		return InText(v.String())
	}
	return false
}

func inObject(object rawjson.Value, meant func(string) bool, depth int) bool {
	members, isEnvelope := map[string]rawjson.Value{}, true
	for written, value := range object.Members() {
		if meant(written.String()) {
			isEnvelope = false
			continue
		}
		name := punctuation.Replace(strings.ToLower(written.String()))
		if marksFailure(name, value) {
			return true
		}
		members[name], isEnvelope = value, isEnvelope && slices.Contains(envelopeMembers, name)
	}
	has := func(names []string, holds func(rawjson.Value) bool) bool {
		return slices.ContainsFunc(names, func(name string) bool { return members[name].IsSet() && holds(members[name]) })
	}
	code, tellsOfFailure := members["code"], func(v rawjson.Value) bool { return inValue(v, depth-1) }
	switch {
	case isEnvelope && (has(contentMembers, tellsOfFailure) || has(messageMembers, tellsOfFailure)), whole().MatchString(members["message"].String()):
		return true
	case isEnvelope && len(members) == 1 && members["detail"].IsSet(): // FastAPI and Django REST framework.
		return true
	case len(members) == 1 && errorClass.MatchString(members["name"].String()): // JSON.stringify leaves out an Error's message.
		return true
	case members["title"].IsSet() && problemType.MatchString(members["type"].String()), // RFC 9457, where every member is optional.
		members["detail"].IsSet() && whole().MatchString(members["title"].String()):
		return true
	case !has(messageMembers, isFilled):
		return false
	}
	return isErrorStatus(code) || code.Int() < 0 || verdict().MatchString(code.String()) ||
		has(classMembers, func(v rawjson.Value) bool { return errorClass.MatchString(v.String()) }) || stack.MatchString(members["stack"].String())
}

// marksFailure reports whether one member is enough to tell.
func marksFailure(name string, v rawjson.Value) bool {
	isCode := slices.Contains(codeMembers, name)
	switch {
	case v.Kind() == rawjson.Number: // A count of errors, or a measurement's error, is a result.
		return isCode && v.Float() != 0 && v.Float() == float64(v.Int()) || slices.Contains(statusMembers, name) && isErrorStatus(v) ||
			slices.Contains(successFlags, name) && v.Float() == 0
	case isCode, slices.Contains(errorMembers, name):
		return isFilled(v)
	case slices.Contains(failureFlags, name):
		return v.Bool() || v.Is("true")
	case slices.Contains(successFlags, name), name == "status" && v.Kind() == rawjson.Bool:
		return v.Kind() == rawjson.Bool && !v.Bool() || v.Is("false")
	case name == "code" && errorClass.MatchString(v.String()):
		return true
	}
	return slices.Contains(statusMembers, name) && isErrorStatus(v) || slices.Contains(verdictMembers, name) && verdict().MatchString(v.String())
}

func isFilled(v rawjson.Value) bool {
	switch v.Kind() {
	case rawjson.String:
		return !nothing().MatchString(v.String())
	case rawjson.Array:
		return v.Len() > 0
	case rawjson.Object:
		for _, member := range v.Members() {
			if isFilled(member) {
				return true
			}
		}
	}
	return v.Bool() || v.Float() != 0
}

var (
	errorStatus = regexp.MustCompile(`^"?[45]\d\d(?:"| [A-Z]|$)`)
	problemType = regexp.MustCompile(`^about:blank$|^(?:https?:|urn:|/).*(?:prob|error|rfc)`)
)

func isErrorStatus(v rawjson.Value) bool { return errorStatus.Match(v.Raw()) }
