package redisconn

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net/url"
	"time"

	"github.com/redis/go-redis/v9"
)

// defaultTimeout bounds each command, unless the URL has a read_timeout.
const defaultTimeout = 500 * time.Millisecond

// errBadURL stands in for the parsers' errors, which can quote a password.
var errBadURL = errors.New("is not a valid Redis URL: check its database number and options, and percent-encode its password")

// CheckURL says what is wrong with a URL, without quoting any of it.
func CheckURL(rawURL string) error {
	_, err := parse(rawURL)
	return err
}

// server is what a URL describes.
type server struct {
	connect func() redis.UniversalClient
	// secure is the client's TLS settings, if it has any.
	secure  *tls.Config
	timeout time.Duration
}

// parse turns retries off: a command that timed out may yet run, so only its sender can judge a repeat.
func parse(rawURL string) (server, error) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return server{}, errBadURL
	}
	switch query := u.Query(); {
	case query.Has("master_name"):
		if o, err := redis.ParseFailoverURL(rawURL); err == nil && o.MasterName != "" {
			o.MaxRetries, o.DialerRetries, o.DialTimeout, o.ContextTimeoutEnabled = -1, 1, orDefault(o.ReadTimeout), true
			return server{func() redis.UniversalClient { return redis.NewFailoverClient(o) }, o.TLSConfig, o.DialTimeout}, nil
		}
	case query.Has("addr"):
		if o, err := redis.ParseClusterURL(rawURL); err == nil {
			o.MaxRetries, o.DialerRetries, o.DialTimeout, o.ContextTimeoutEnabled = -1, 1, orDefault(o.ReadTimeout), true
			o.ReadTimeout = o.DialTimeout // A scan talks to each node directly, past the guard.
			return server{func() redis.UniversalClient { return redis.NewClusterClient(o) }, o.TLSConfig, o.DialTimeout}, nil
		}
	default:
		if o, err := redis.ParseURL(rawURL); err == nil {
			o.MaxRetries, o.DialerRetries, o.DialTimeout, o.ContextTimeoutEnabled = -1, 1, orDefault(o.ReadTimeout), true
			return server{func() redis.UniversalClient { return redis.NewClient(o) }, o.TLSConfig, o.DialTimeout}, nil
		}
	}
	return server{}, errBadURL
}

// orDefault also replaces a negative timeout, which to go-redis is none at all.
func orDefault(timeout time.Duration) time.Duration { return cmp.Or(max(timeout, 0), defaultTimeout) }
