package litellm

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"drover/internal/catalogue"
	"drover/internal/chat"
	"drover/internal/providers/kinds"
)

// servedModes lists the values of LiteLLM's mode for which the gateway has a route.
var servedModes = []string{
	"", "chat", "responses", "embedding", "completion", "audio_transcription", "audio_speech", "image_generation", "image_edit", "moderation", "rerank",
}

func (c *converter) readModels(entries []*value) {
	// An open wildcard's provider has to get the name that clients use, so those go first.
	for _, open := range []bool{true, false} {
		for _, entry := range entries {
			if strings.Contains(entry.get("litellm_params").get("model").text(), "*") == open {
				c.readEntry(entry)
			}
		}
	}
	for _, entry := range c.catchAlls {
		c.addMakers(entry)
	}
	for _, m := range c.out.Models {
		if strings.Contains(m.Name, "*") {
			c.aliasWildcard(m)
		}
		m.arrange()
	}
	// The gateway takes the first glob that matches, and LiteLLM the most specific.
	slices.SortStableFunc(c.out.Aliases, func(a, b alias) int { return len(b.Name) - len(a.Name) })
}

func (c *converter) readEntry(entry *value) {
	params, mode := entry.get("litellm_params"), entry.get("model_info").get("mode").text()
	name := literal(entry.get("model_name").text())
	prefix, upstream := splitModel(params)
	switch {
	case name == "" || upstream == "":
		entry.drop("", "it needs model_name and litellm_params.model")
	case params.get("model").variableName() != "" || entry.get("model_name").variableName() != "":
		entry.drop("write it out, and import again", "the name of its model is in a variable")
	case (prefix == "" || prefix == "*") && strings.Contains(upstream, "*") && !params.get("api_key").or(params.get("api_base")).given():
		c.catchAlls = append(c.catchAlls, entry)
	case prefix == "":
		entry.drop("write it as PROVIDER/MODEL, and import again", "the model %q names no provider", upstream)
	case !slices.Contains(servedModes, mode):
		entry.drop("", "the gateway has no route for the mode %q", mode)
	default:
		if p := c.readProvider(entry, prefix, upstream); p == nil {
			return
		} else if strings.Contains(upstream, "*") {
			c.openWildcard(entry, name, upstream, p)
		} else {
			c.addDeployment(name, c.readDeployment(entry, upstream, mode, p))
		}
	}
}

func (c *converter) readDeployment(entry *value, upstream, mode string, p *provider) *deployment {
	params, info := entry.get("litellm_params"), entry.get("model_info")
	param := func(key string) *value { return params.get(key).or(entry.get(key)) }
	fact := func(key string) *value { return params.get(key).or(info.get(key)) }
	d := &deployment{
		entry:           entry,
		weight:          params.get("weight").positive(func(f float64) float64 { return f }),
		Provider:        c.addProvider(p),
		ContextWindow:   info.get("max_input_tokens").count(),
		MaxOutputTokens: info.get("max_output_tokens").count(),
		Limits:          limits{param("rpm").count(), param("tpm").count(), param("max_parallel_requests").count()},
		Price:           readPrice(fact),
		Budget:          readBudget(params.get("max_budget"), params.get("budget_duration")),
	}
	order, ordered := fact("order").float()
	d.Order, d.ordered = int(order), ordered
	d.Defaults, d.ExtraBody = c.readPreset(params, mode, p)
	upstream, bridged := strings.CutPrefix(upstream, "responses/")
	kind := kinds.Named(p.Type)
	if (bridged || mode == "responses") && kind.API(chat.Responses) != nil {
		d.API = "responses"
	} else if bridged || mode == "responses" {
		entry.note("if its server has only Responses, give the provider type: openai and the model api: responses", "is called on its provider's usual API")
	}
	if p.prefix == "bedrock" {
		hosted, _ := splitBedrock(upstream)
		upstream, d.API = hosted.id, hosted.api
	}
	if p.prefix == "azure_ai" {
		d.API = "messages" // A deployment's name need not be one that the catalogue knows.
	}
	d.UpstreamModel = literal(upstream)
	vendor := catalogue.Embedded().VendorOf(kinds.VendorName(kind, p.Name), "")
	d.Like = readLike(fact("base_model"), vendor)
	if id := params.get("model_id"); p.prefix == "bedrock" && id.given() { // An ARN that stands for the model.
		d.UpstreamModel, d.Like = id.carry("sample"), cmp.Or(d.Like, likeOf(upstream, vendor))
	}
	if successor := vendor.Successor(upstream); successor != "" {
		params.get("model").note("use "+successor, "names a retired model")
	}
	return d
}

func readPrice(fact func(string) *value) price {
	input := fact("input_cost_per_token")
	p := price{input.perMillion(), fact("cache_read_input_token_cost").perMillion(),
		fact("cache_creation_input_token_cost").perMillion(), fact("output_cost_per_token").perMillion(), fees{
			Image:             fact("output_cost_per_image").or(fact("input_cost_per_image")).times(1),
			AudioMinute:       fact("input_cost_per_second").times(60),
			MillionCharacters: fact("input_cost_per_character").perMillion(),
			Search:            fact("input_cost_per_query").times(1),
		}}
	if p.Input == "" && p != (price{Per: p.Per}) {
		input.note("give the model a price", "is missing, so the other costs are not carried")
		return price{}
	}
	return p
}

func readLike(base *value, vendor *catalogue.Vendor) string {
	id := base.text()[strings.LastIndexByte(base.text(), '/')+1:]
	if _, found := vendor.Lookup(id); !found && id != "" {
		base.drop("give the model a price", "the catalogue does not have %q", id)
		return ""
	}
	return id
}

// likeOf returns an id if the catalogue has it.
func likeOf(id string, vendor *catalogue.Vendor) string {
	if _, found := vendor.Lookup(id); found {
		return id
	}
	return ""
}

// addDeployment makes entries of one name into one model.
func (c *converter) addDeployment(name string, d *deployment) {
	m := c.groups[name]
	if m == nil {
		m = &model{Name: name}
		c.groups[name], c.out.Models = m, append(c.out.Models, m)
	}
	for _, other := range m.Deployments {
		if other.Provider == d.Provider && other.UpstreamModel == d.UpstreamModel {
			d.entry.drop("raise that one's weight and limits", "it has the provider and model of %s", other.entry.path)
			return
		}
	}
	for _, other := range m.Deployments {
		for _, budgeted := range []*deployment{other, d} {
			if other.Provider == d.Provider && budgeted.Budget != nil {
				budgeted.Budget = nil
				budgeted.entry.note("give the model a budget", "loses its max_budget, since the model has another deployment at that provider")
			}
		}
	}
	m.Deployments = append(m.Deployments, d)
}

// arrange writes a lone deployment inline, and gives several their orders and weights.
func (m *model) arrange() {
	if len(m.Deployments) == 1 {
		if m.Only, m.Deployments = *m.Deployments[0], nil; m.Only.UpstreamModel == m.Name {
			m.Only.UpstreamModel = ""
		}
		m.Only.Order = 0
		return
	}
	last := slices.MaxFunc(m.Deployments, func(a, b *deployment) int { return a.Order - b.Order }).Order
	for _, d := range m.Deployments {
		if !d.ordered && slices.ContainsFunc(m.Deployments, func(other *deployment) bool { return other.ordered }) {
			d.Order = last + 1
		}
	}
	// LiteLLM shares traffic by the first of these that some deployment has.
	for _, measure := range []func(*deployment) number{
		func(d *deployment) number { return d.weight },
		func(d *deployment) number { return d.Limits.RPM },
		func(d *deployment) number { return d.Limits.TPM },
	} {
		shares := make([]float64, len(m.Deployments))
		for i, d := range m.Deployments {
			shares[i], _ = strconv.ParseFloat(string(measure(d)), 64) // A variable, or nothing, is no share.
		}
		if slices.Max(shares) > 0 {
			m.weigh(shares)
			return
		}
	}
}

// weigh turns shares into whole weights, of which the least is 1.
func (m *model) weigh(shares []float64) {
	scale := 1.0
	if slices.ContainsFunc(shares, func(share float64) bool { return share != math.Trunc(share) || share == 0 }) {
		scale = 1000 / slices.Max(shares)
	}
	for i, d := range m.Deployments {
		d.Weight = cmp.Or(int(math.Round(shares[i]*scale)), 1)
	}
}
