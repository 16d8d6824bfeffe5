package fake

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"testing"
	"time"

	"drover/test/harness"
)

// RoleARN is the one role that STS knows. The long-lived keys and FederatedToken may assume it.
const RoleARN = "arn:aws:iam::123456789012:role/gateway"

// STS is AWS's token service in one region. A role's keys are made from its session token.
type STS struct {
	Tokens
	region, externalID string
}

// NewSTS starts one whose role asks for externalID, if that is set.
func NewSTS(t testing.TB, region, externalID string) *STS {
	s := &STS{region: region, externalID: externalID}
	s.URL = harness.NewUpstream(t, deciding(s.decide)).URL
	return s
}

// Guard makes a fake of Bedrock take requests that are signed with the long-lived keys or the role's, and nothing else.
func (s *STS) Guard(api harness.Answer) harness.Answer {
	refuse := func(kind, message string) harness.Answer {
		return harness.JSON(403, encode(object{"message": message}), "X-Amzn-ErrorType", kind+":http://internal.amazon.com/coral/com.amazon.coral.service/")
	}
	return deciding(func(seen *harness.Seen) harness.Answer {
		keyID, secret := AccessKeyID, SecretAccessKey
		if session := seen.Header.Get("X-Amz-Security-Token"); session != "" {
			if !s.accepts(session) {
				return refuse("ExpiredTokenException", "The security token included in the request is expired")
			}
			keyID, secret = roleKeys(session)
		}
		if err := VerifySigV4(seen, "bedrock", s.region, keyID, secret); err != nil {
			return refuse("InvalidSignatureException", err.Error())
		}
		return func(w http.ResponseWriter, seen *harness.Seen) {
			api(w, withKey(seen, "Authorization", "Bearer "+APIKey))
		}
	})
}

func roleKeys(session string) (id, secret string) { return "ASIA" + session, "secret/" + session }

func (s *STS) decide(seen *harness.Seen) harness.Answer {
	form, _ := url.ParseQuery(seen.Text) // What cannot be read is missing below.
	action := form.Get("Action")
	allowed := action == "AssumeRoleWithWebIdentity" && form.Get("WebIdentityToken") == FederatedToken
	if action == "AssumeRole" {
		if err := VerifySigV4(seen, "sts", s.region, AccessKeyID, SecretAccessKey); err != nil {
			return stsError("SignatureDoesNotMatch", err.Error())
		}
		allowed = form.Get("ExternalId") == s.externalID
	}
	if !allowed || form.Get("RoleArn") != RoleARN || form.Get("RoleSessionName") == "" {
		return stsError("AccessDenied", "not authorized to perform sts:"+action)
	}
	session := s.issue()
	id, secret := roleKeys(session)
	return harness.JSON(200, fmt.Sprintf(`<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>`+
		`<SessionToken>%s</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`,
		action, id, secret, session, time.Now().Add(tokenLife).UTC().Format(time.RFC3339)), "Content-Type", "text/xml")
}

func stsError(code, message string) harness.Answer {
	return harness.JSON(403, "<ErrorResponse><Error><Type>Sender</Type><Code>"+code+"</Code><Message>"+html.EscapeString(message)+"</Message></Error></ErrorResponse>",
		"Content-Type", "text/xml")
}
