package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"drover/internal/catalogue"
	"drover/internal/providers/kinds"
)

// environment stands for the file's name when there is no file.
const environment = "(environment)"

// settingVariables are read only when there is no file.
var settingVariables = map[string]string{
	"admin_key":      "GATEWAY_ADMIN_KEY",
	"data_dir":       "GATEWAY_DATA_DIR",
	"database.url":   "DATABASE_URL",
	"metrics.listen": "GATEWAY_METRICS_LISTEN",
	"redis.url":      "REDIS_URL",
	"tls.cert_file":  "GATEWAY_TLS_CERT_FILE",
	"tls.key_file":   "GATEWAY_TLS_KEY_FILE",
}

type object = map[string]any

// draft is the file that the environment stands for.
type draft struct {
	providers, models, keys []object
	cheap, middle           []string
}

func fromEnvironment(flags *pflag.FlagSet) (*Config, error) {
	var d draft
	var providerVariables []string
	for _, kind := range kinds.All {
		key := getenv(kind.KeyVariable)
		if key == "" {
			continue
		}
		picks := catalogue.Embedded().VendorOf(kind.Vendor, "").Picks
		d.add(object{"name": kind.Name, "type": kind.Name, "api_key": key}, picks.Cheap, picks.Middle)
		providerVariables = append(providerVariables, kind.KeyVariable)
	}
	if host := getenv("OLLAMA_HOST"); host != "" {
		model := getenv("OLLAMA_MODEL")
		d.add(object{"name": "ollama", "type": kinds.Compatible, "base_url": ollamaURL(host)}, model, model)
		providerVariables = append(providerVariables, "OLLAMA_HOST")
	}
	if d.providers == nil {
		d.add(object{"name": kinds.Demo, "type": kinds.Demo}, kinds.Demo, kinds.Demo)
	}
	if key := getenv("GATEWAY_API_KEY"); key != "" {
		d.keys = []object{{"name": "default", "key": key}}
	}
	file, err := json.Marshal(d.file())
	if err != nil {
		return nil, err
	}
	c, err := build(&document{file: environment}, parseJSON(file), flags)
	if faults, ok := errors.AsType[Faults](err); ok {
		blameVariables(faults, providerVariables)
	} else if err == nil {
		c.awaitsOllamaModel = d.models == nil
	}
	return c, err
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// add enters a provider, and its models for the route auto if it has any.
func (d *draft) add(provider object, cheap, middle string) {
	d.providers = append(d.providers, provider)
	if cheap == "" {
		return
	}
	d.cheap, d.middle = append(d.cheap, cheap), append(d.middle, middle)
	for _, name := range slices.Compact([]string{cheap, middle}) {
		d.models = append(d.models, object{"name": name, "provider": provider["name"]})
	}
}

func (d *draft) file() object {
	file := object{"providers": d.providers, "models": d.models, "keys": d.keys}
	if d.models != nil {
		file["routes"] = []object{{"name": "auto", "tool_weight": 10, "tiers": object{
			"simple":   object{"models": d.cheap},
			"moderate": object{"models": d.middle},
			"complex":  object{"models": d.middle},
		}}}
	}
	return file
}

// blameVariables rewrites places in the draft, which the user never saw.
func blameVariables(faults Faults, providerVariables []string) {
	for i := range faults {
		f := &faults[i]
		f.Line = 0
		if rest, ok := strings.CutPrefix(f.Path, "providers["); ok {
			f.Path = providerVariables[rest[0]-'0']
		} else if strings.HasPrefix(f.Path, "keys[") {
			f.Path = "GATEWAY_API_KEY"
		}
	}
}

// ollamaURL reads OLLAMA_HOST as Ollama does: without a scheme, it is http on
// port 11434. The variable also tells Ollama where to listen, so it may be 0.0.0.0.
func ollamaURL(host string) string {
	port := ""
	if !strings.Contains(host, "://") {
		host, port = "http://"+host, "11434"
	}
	u, err := url.Parse(host)
	if err != nil {
		return host
	}
	name := u.Hostname()
	if name == "" || net.ParseIP(name).IsUnspecified() {
		name = "127.0.0.1"
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(name, cmp.Or(u.Port(), port)), ":")
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/v1") + "/v1"
	return u.String()
}
