package config

import (
	"net"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

func (c *Config) readSettings(s settings) {
	c.Listen = s.get("listen", "127.0.0.1:8080").address()
	dataDir := s.get("data_dir", "./data")
	c.DataDir, c.Catalogue = dataDir.filePath(), readCatalogue(dataDir)
	c.AdminKey = s.get("admin_key", "").secret()
	c.MetricsListen = s.get("metrics.listen", "").address()
	c.Certificate = readCertificate(s)

	const leastMB, mostMB = 128, 1 << 20
	open := s.get("open_requests_mb", "512")
	megabytes := open.positive(leastMB)
	if megabytes < leastMB || megabytes > mostMB {
		open.mustBe("from 128 to 1048576")
	}
	c.OpenRequestBytes = megabytes << 20

	c.Redis = readRedis(s)

	database := s.get("database.url", "")
	c.Database.URL = database.text()
	// The driver reads the rest, which may list several hosts or none.
	if scheme, _, _ := strings.Cut(c.Database.URL, "://"); database.given() && scheme != "postgres" && scheme != "postgresql" {
		database.fail("must be a URL that starts with postgres://")
	}
	c.Database.Retention = s.get("database.retention", "").timeout(0)

	c.Retry.MaxAttempts = s.get("retry.max_attempts", "5").positive(0)
	c.Retry.MaxDelay = s.get("retry.max_delay", "60s").duration(0)
	c.Retry.BaseDelay = min(s.get("retry.base_delay", "1s").duration(0), c.Retry.MaxDelay)

	c.Timeouts.Connect = s.get("timeouts.connect", "10s").timeout(0)
	c.Timeouts.Idle = s.get("timeouts.idle", "10m").timeout(0)
	c.Timeouts.Drain = s.get("timeouts.drain", "60s").duration(0)
	c.Timeouts.Client = s.get("timeouts.client", "60s").timeout(0)
	c.Timeouts.Run = s.get("timeouts.run", "30m").timeout(0)

	level := choice(s.get("log.level", "info"), "info", "debug", "info", "warn", "error")
	_ = c.Log.Level.UnmarshalText([]byte(level)) // Each choice is a level's name.
	c.Log.Bodies = s.get("log.bodies", "false").boolean(false)
}

// settings layers the plain values: a flag, then a variable, then the file, then the default.
type settings struct {
	root   *node
	layers *viper.Viper
	flags  *pflag.FlagSet
}

func newSettings(root *node, flags *pflag.FlagSet) settings {
	s := settings{root, viper.New(), flags}
	// Binding fails only for a nil flag or an empty key.
	if flags != nil && flags.Changed("listen") {
		_ = s.layers.BindPFlag("listen", flags.Lookup("listen"))
	}
	if root.doc.file == environment {
		for key, name := range settingVariables {
			_ = s.layers.BindEnv(key, name)
		}
	}
	return s
}

// get returns the value that wins for a dotted key, placed where it came from.
func (s settings) get(key, fallback string) *node {
	n := s.root
	for part := range strings.SplitSeq(key, ".") {
		n = n.get(part)
	}
	// The file is viper's lowest layer here, since its own reader forgets line numbers.
	s.layers.SetDefault(key, fallback)
	if n.text() != "" {
		s.layers.SetDefault(key, n.scalar)
	}
	winner := s.layers.GetString(key)
	if winner == n.scalar {
		return n
	}
	n = &node{doc: n.doc, path: s.source(key), scalar: strings.TrimSpace(winner)}
	if n.scalar != "" {
		n.value = &yaml.Node{Kind: yaml.ScalarNode, Value: winner}
	}
	return n
}

// source names the flag or variable that can override a key.
func (s settings) source(key string) string {
	if s.flags != nil && s.flags.Changed(key) {
		return "--" + key
	}
	return settingVariables[key]
}

// address reads host:port. A bare port is on loopback.
func (n *node) address() string {
	address := n.text()
	if address == "" {
		return ""
	}
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	_, port, _ := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		n.mustBe("an address such as 127.0.0.1:8080")
	}
	return address
}

// readOrigin drops the trailing slash, which browsers never send.
func readOrigin(n *node) string {
	origin := strings.TrimRight(n.text(), "/")
	if origin != "*" && origin != "null" && !strings.Contains(origin, "://") {
		n.mustBe("an origin such as https://app.example, or *")
	}
	return origin
}
