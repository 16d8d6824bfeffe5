package database

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// libpqOptions are the ones that pgx does not know, and would send to the server as settings.
// Each has the values that can be honoured, or nil for any.
var libpqOptions = map[string][]string{
	"keepalives": {"0", "1"}, "keepalives_idle": nil, "keepalives_interval": nil, "keepalives_count": nil,
	"load_balance_hosts": {"disable", "random"}, "fallback_application_name": nil, "ssl_min_protocol_version": {"TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"},

	// These change nothing here: there is no GSSAPI or compression, and every statement has a deadline of its own.
	"gssencmode": {"disable", "prefer"}, "gsslib": nil, "gssdelegation": {"0"}, "sslcompression": nil, "tcp_user_timeout": nil,

	"hostaddr": {}, "requirepeer": {}, "sslcrl": {}, "sslcrldir": {}, "ssl_max_protocol_version": {}, "replication": {},
}

// applyLibpqOptions takes those options out of the server's settings, and reports whether the hosts are to be shuffled.
func applyLibpqOptions(config *pgx.ConnConfig) (shuffle bool, err error) {
	given := map[string]string{}
	for name, allowed := range libpqOptions {
		value, isSet := config.RuntimeParams[name]
		if isSet && allowed != nil && !slices.Contains(allowed, value) {
			return false, fmt.Errorf("database.url has the option %s=%.40s, which the gateway does not support", name, value)
		}
		given[name] = value
		delete(config.RuntimeParams, name)
	}
	var numbers [3]int
	for i, name := range []string{"keepalives_idle", "keepalives_interval", "keepalives_count"} {
		if numbers[i], err = strconv.Atoi(cmp.Or(given[name], "0")); err != nil {
			return false, fmt.Errorf("database.url has the option %s, which must be a whole number", name)
		}
	}
	dialer := net.Dialer{Timeout: config.ConnectTimeout, KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable: given["keepalives"] != "0", Idle: time.Duration(numbers[0]) * time.Second, Interval: time.Duration(numbers[1]) * time.Second, Count: numbers[2],
	}}
	config.DialFunc = dialer.DialContext

	if name := given["fallback_application_name"]; name != "" && config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = name
	}
	for _, host := range hostsOf(config) {
		if host.TLSConfig != nil && given["ssl_min_protocol_version"] == "TLSv1.3" {
			host.TLSConfig.MinVersion = tls.VersionTLS13
		}
	}
	return given["load_balance_hosts"] == "random", nil
}

func hostsOf(config *pgx.ConnConfig) []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}}, config.Fallbacks...)
}

// shuffleHosts runs before each connection. A host's tries with and without TLS keep their order.
func shuffleHosts(_ context.Context, config *pgx.ConnConfig) error {
	hosts, places := hostsOf(config), map[string]float64{}
	address := func(h *pgconn.FallbackConfig) string { return net.JoinHostPort(h.Host, strconv.Itoa(int(h.Port))) }
	for _, host := range hosts {
		places[address(host)] = rand.Float64()
	}
	slices.SortStableFunc(hosts, func(a, b *pgconn.FallbackConfig) int { return cmp.Compare(places[address(a)], places[address(b)]) })
	config.Host, config.Port, config.TLSConfig, config.Fallbacks = hosts[0].Host, hosts[0].Port, hosts[0].TLSConfig, hosts[1:]
	return nil
}
