package identity

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"drover/internal/providers"
)

// AWS says how to sign in to AWS: with keys, with a profile, or else by the SDK's chain.
// With RoleARN, those only serve to assume the role.
type AWS struct {
	Region                                     string
	AccessKeyID, SecretAccessKey, SessionToken string
	Profile                                    string
	RoleARN, ExternalID                        string
}

// Credential signs for Bedrock.
func (a AWS) Credential() providers.CloudCredential {
	return &sigV4{tokens: newTokens("AWS", a.fetch, a.SecretAccessKey, a.SessionToken), settings: a, signer: v4.NewSigner()}
}

func (a AWS) hasFixedKeys() bool { return a.AccessKeyID != "" && a.RoleARN == "" }

func (a AWS) fetch(ctx context.Context, _ string) (token, error) {
	if a.hasFixedKeys() {
		return token{value: a.AccessKeyID, secretKey: a.SecretAccessKey, sessionToken: a.SessionToken}, nil
	}
	keys, err := a.retrieve(ctx)
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		// The SDK's error quotes what the process printed, keys and all.
		return token{}, errors.New("the profile's credential_process failed, or printed no valid credentials")
	}
	k := token{value: keys.AccessKeyID, secretKey: keys.SecretAccessKey, sessionToken: keys.SessionToken}
	if keys.CanExpire {
		k.expires = keys.Expires
	}
	return k, err
}

func (a AWS) retrieve(ctx context.Context) (aws.Credentials, error) {
	options := []func(*config.LoadOptions) error{
		config.WithRegion(a.Region), config.WithSharedConfigProfile(a.Profile), config.WithRetryMaxAttempts(2), config.WithLogger(logging.Nop{}),
	}
	if a.AccessKeyID != "" {
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(a.AccessKeyID, a.SecretAccessKey, a.SessionToken)))
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return aws.Credentials{}, err
	}
	own, err := cfg.Credentials.Retrieve(ctx)
	if err != nil || a.RoleARN == "" {
		return own, err
	}
	role, err := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), a.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = "drover", time.Hour // Every role allows an hour.
		if a.ExternalID != "" {
			o.ExternalID = &a.ExternalID
		}
	}).Retrieve(ctx)
	if err != nil {
		return role, without(err, own.SecretAccessKey, own.SessionToken)
	}
	return role, nil
}

// sigV4 is the credential that signs each request with AWS keys.
type sigV4 struct {
	*tokens
	settings AWS
	signer   *v4.Signer
}

func (s *sigV4) Settings() any { return s.settings }

func (s *sigV4) Sign(ctx context.Context, req *http.Request, body []byte, provider *providers.Provider, _ string) error {
	k, err := s.get(ctx, provider.Timeouts.Connect)
	if err != nil {
		return err
	}
	keys := aws.Credentials{AccessKeyID: k.value, SecretAccessKey: k.secretKey, SessionToken: k.sessionToken}
	digest := sha256.Sum256(body)
	return s.signer.SignHTTP(ctx, keys, req, hex.EncodeToString(digest[:]), "bedrock", s.settings.Region, time.Now())
}

func (s *sigV4) Discard(req *http.Request, resp *http.Response) bool {
	return refusesKeys(resp) && !s.settings.hasFixedKeys() && s.discard(func(k token) bool {
		return strings.Contains(req.Header.Get("Authorization"), "="+k.value+"/") && req.Header.Get("X-Amz-Security-Token") == k.sessionToken
	})
}

// refusesKeys tells keys that have expired or been withdrawn from a 403 for a lack of permission.
func refusesKeys(resp *http.Response) bool {
	kind := resp.Header.Get("X-Amzn-Errortype")
	return resp.StatusCode == http.StatusUnauthorized ||
		resp.StatusCode == http.StatusForbidden && (strings.HasPrefix(kind, "ExpiredToken") || strings.HasPrefix(kind, "UnrecognizedClient"))
}
