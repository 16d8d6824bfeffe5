package traces

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	forAll    = "OTEL_EXPORTER_OTLP_"
	forTraces = forAll + "TRACES_"
)

var headerName = regexp.MustCompile(`^[\w.-]+$`)

// variable is an environment variable. Its errors never quote it, since it may hold a credential.
type variable struct{ name, value string }

func lookUp(name string) variable { return variable{name, strings.TrimSpace(os.Getenv(name))} }

// exporterOption prefers the variable for traces to the one for all signals.
func exporterOption(suffix string) variable {
	if v := lookUp(forTraces + suffix); v.value != "" {
		return v
	}
	return lookUp(forAll + suffix)
}

func (v variable) is(value string) bool { return strings.EqualFold(v.value, value) }

func (v variable) mustBe(kind string) error { return fmt.Errorf("%s must be %s", v.name, kind) }

// CheckEnvironment returns what is wrong with the variables that name a collector.
func CheckEnvironment() []error {
	_, faults := collectorFromEnvironment()
	return faults
}

// collectorFromEnvironment returns no collector if tracing is off, or if there are faults.
func collectorFromEnvironment() (_ *collector, faults []error) {
	exporter, endpoint := lookUp("OTEL_TRACES_EXPORTER"), exporterOption("ENDPOINT")
	if lookUp("OTEL_SDK_DISABLED").is("true") || exporter.is("none") || exporter.is("") && endpoint.is("") {
		return nil, nil
	}
	c := &collector{
		header:    http.Header{"Content-Type": {"application/x-protobuf"}, "User-Agent": {"drover"}},
		transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
	}
	faults = slices.DeleteFunc([]error{
		c.setEndpoint(endpoint), c.setHeaders(exporterOption("HEADERS")), c.setTimeout(exporterOption("TIMEOUT")),
		c.setCompression(exporterOption("COMPRESSION")), c.setAuthorities(exporterOption("CERTIFICATE")),
	}, func(err error) bool { return err == nil })
	if !exporter.is("") && !exporter.is("otlp") {
		faults = append(faults, exporter.mustBe("otlp or none"))
	}
	if protocol := exporterOption("PROTOCOL"); !protocol.is("") && !protocol.is("http/protobuf") {
		faults = append(faults, protocol.mustBe("http/protobuf, which collectors take on port 4318"))
	}
	if len(faults) > 0 {
		return nil, faults
	}
	return c, nil
}

func (c *collector) setEndpoint(v variable) (err error) {
	c.url, err = url.Parse(cmp.Or(v.value, "http://localhost:4318"))
	if err != nil || c.url.Host == "" || c.url.User != nil || c.url.Scheme != "http" && c.url.Scheme != "https" {
		return v.mustBe("a URL such as http://collector:4318, with no password")
	}
	if !strings.HasPrefix(v.name, forTraces) {
		c.url.Path = strings.TrimRight(c.url.Path, "/") + "/v1/traces"
	}
	return nil
}

func (c *collector) setHeaders(v variable) error {
	for pair := range strings.FieldsFuncSeq(v.value, func(r rune) bool { return r == ',' }) {
		name, escaped, paired := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		if name = strings.TrimSpace(name); !paired || err != nil || !headerName.MatchString(name) || strings.ContainsFunc(value, unicode.IsControl) {
			return v.mustBe("name=value pairs between commas, with percent-encoded values")
		}
		c.header.Set(name, value)
	}
	return nil
}

func (c *collector) setTimeout(v variable) error {
	millis, err := strconv.ParseUint(cmp.Or(v.value, "10000"), 10, 31)
	if c.timeout = time.Duration(millis) * time.Millisecond; err != nil || millis == 0 {
		return v.mustBe("a positive number of milliseconds")
	}
	return nil
}

func (c *collector) setCompression(v variable) error {
	if c.gzip = v.is("gzip"); c.gzip {
		c.header.Set("Content-Encoding", "gzip")
	} else if !v.is("") && !v.is("none") {
		return v.mustBe("gzip or none")
	}
	return nil
}

func (c *collector) setAuthorities(v variable) error {
	if v.is("") {
		return nil
	}
	pem, err := os.ReadFile(v.value)
	if err != nil {
		return fmt.Errorf("%s: %w", v.name, err)
	}
	c.transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	if !c.transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
		return v.mustBe("a file of PEM certificates")
	}
	return nil
}
