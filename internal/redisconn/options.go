package redisconn

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/url"

	"github.com/redis/go-redis/v9"
)

// errBadURL stands in for the parsers' errors, which can quote a password.
var errBadURL = errors.New("is not a valid Redis URL: check its database number and options, and percent-encode its password")

// CheckURL says what is wrong with a URL, without quoting any of it.
func CheckURL(rawURL string) error {
	_, _, err := parse(rawURL)
	return err
}

// parse returns what makes the URL's kind of client, and that client's TLS settings if it has any.
// Retries are off: a command that timed out may yet run, so only its sender can judge a repeat.
func parse(rawURL string) (connect func() redis.UniversalClient, secure *tls.Config, err error) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return nil, nil, errBadURL
	}
	switch query := u.Query(); {
	case query.Has("master_name"):
		if o, err := redis.ParseFailoverURL(rawURL); err == nil && o.MasterName != "" {
			o.MaxRetries, o.DialerRetries, o.DialTimeout, o.ContextTimeoutEnabled = -1, 1, timeout, true
			return func() redis.UniversalClient { return redis.NewFailoverClient(o) }, o.TLSConfig, nil
		}
	case query.Has("addr"):
		if o, err := redis.ParseClusterURL(rawURL); err == nil {
			o.MaxRetries, o.DialerRetries, o.DialTimeout, o.ContextTimeoutEnabled = -1, 1, timeout, true
			o.ReadTimeout = timeout // A scan talks to each node directly, past the guard.
			return func() redis.UniversalClient { return redis.NewClusterClient(o) }, o.TLSConfig, nil
		}
	default:
		if o, err := redis.ParseURL(rawURL); err == nil {
			o.MaxRetries, o.DialerRetries, o.DialTimeout, o.ContextTimeoutEnabled = -1, 1, timeout, true
			return func() redis.UniversalClient { return redis.NewClient(o) }, o.TLSConfig, nil
		}
	}
	return nil, nil, errBadURL
}

func newClient(rawURL string, authorities *x509.CertPool) (redis.UniversalClient, error) {
	connect, secure, err := parse(rawURL)
	if err != nil {
		return nil, err
	}
	if secure != nil {
		secure.RootCAs = authorities
	}
	return connect(), nil
}
