package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"drover/internal/catalogue"
	"drover/internal/providers"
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
	// variables names the one behind each place.
	variables map[string]string
}

func fromEnvironment(flags *pflag.FlagSet) (*Config, error) {
	d := draft{variables: map[string]string{"keys[0].key": "GATEWAY_API_KEY"}}
	for _, kind := range kinds.All {
		if provider := d.provider(kind.Name, kind.Name, kind.Variables()); provider != nil {
			picks := catalogue.Embedded().VendorOf(kind.Vendor, "").Picks
			d.add(provider, picks.Cheap, picks.Middle)
		}
	}
	if provider := d.provider("ollama", kinds.Compatible, []providers.Variable{{Name: "OLLAMA_HOST", Setting: "base_url"}}); provider != nil {
		provider["base_url"] = ollamaURL(getenv("OLLAMA_HOST"))
		model := getenv("OLLAMA_MODEL")
		d.add(provider, model, model)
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
		d.blameVariables(faults)
	} else if err == nil {
		c.awaitsOllamaModel = d.models == nil
	}
	return c, err
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// provider returns the settings of the next provider, or nil if a variable that it needs is not set.
func (d *draft) provider(name, kind string, variables []providers.Variable) object {
	missing := func(v providers.Variable) bool { return !v.Optional && getenv(v.Name) == "" }
	if len(variables) == 0 || slices.ContainsFunc(variables, missing) {
		return nil
	}
	provider := object{"name": name, "type": kind}
	for _, v := range variables {
		provider[v.Setting] = getenv(v.Name)
		d.variables[fmt.Sprintf("providers[%d].%s", len(d.providers), v.Setting)] = v.Name
	}
	return provider
}

// add enters a provider, and its models for the route auto if it has any.
func (d *draft) add(provider object, cheap, middle string) {
	d.providers = append(d.providers, provider)
	if cheap != "" {
		d.cheap, d.middle = append(d.cheap, d.model(provider, cheap)), append(d.middle, d.model(provider, middle))
	}
}

// model lists a model, and returns what to call it. A cloud may serve one whose name its maker has taken.
func (d *draft) model(provider object, name string) string {
	i := slices.IndexFunc(d.models, func(m object) bool { return m["name"] == name })
	if i < 0 {
		d.models = append(d.models, object{"name": name, "provider": provider["name"]})
	} else if d.models[i]["provider"] != provider["name"] {
		return fmt.Sprint(provider["name"], "/", name)
	}
	return name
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
func (d *draft) blameVariables(faults Faults) {
	for i := range faults {
		f := &faults[i]
		f.Line, f.Path = 0, cmp.Or(d.variables[f.Path], f.Path)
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
