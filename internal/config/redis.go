package config

import (
	"crypto/x509"
	"os"
	"strings"
	"time"

	"drover/internal/redisconn"
)

// Redis says where shared state lives. An empty URL keeps it in memory.
type Redis struct {
	URL string
	// Authorities replaces the system's for TLS, unless it is nil.
	Authorities *x509.CertPool
	// Refuse turns model calls away during an outage, in place of limiting them per replica.
	Refuse bool
	// Lease is how long a dead replica's slots and reservations last.
	Lease time.Duration
	// Replicas is the least number among which a budget is shared in an outage.
	Replicas int
}

func readRedis(s settings) (r Redis) {
	url := s.get("redis.url", "")
	r.URL = url.text()
	if u := url.url("redis", "rediss", "unix"); u != nil && u.Scheme != "" {
		if err := redisconn.CheckURL(r.URL); err != nil {
			url.fail("%v", err)
		}
	}
	r.Refuse = choice(s.get("redis.on_outage", "local"), "local", "local", "refuse") == "refuse"
	lease := s.get("redis.lease", "30s")
	r.Lease, r.Replicas = lease.duration(0), s.get("redis.replicas", "1").positive(0)
	if r.Lease < time.Second {
		lease.mustBe("at least 1s")
	}
	if file := s.get("redis.ca_file", ""); file.text() != "" {
		if !strings.HasPrefix(r.URL, "rediss:") {
			file.fail("needs a redis.url that starts with rediss://")
		}
		r.Authorities = file.certificates()
	}
	return r
}

func (n *node) certificates() *x509.CertPool {
	pool := x509.NewCertPool()
	if pem, err := os.ReadFile(n.filePath()); err != nil {
		n.fail("cannot be read: %v", err)
	} else if !pool.AppendCertsFromPEM(pem) {
		n.mustBe("a file of PEM certificates")
	}
	return pool
}
