package catalogue

import (
	"cmp"
	"slices"

	"drover/internal/billing"
	"drover/internal/chat"
)

// model is the part of a models.dev entry that the gateway uses.
type model struct {
	Reasoning        bool  `json:"reasoning"`
	Temperature      *bool `json:"temperature"`
	ToolCall         bool  `json:"tool_call"`
	ReasoningOptions []struct {
		Type   string   `json:"type"`
		Values []string `json:"values"`
	} `json:"reasoning_options"`
	Modalities struct {
		Input []string `json:"input"`
	} `json:"modalities"`
	Limit struct {
		Context int `json:"context"`
		Input   int `json:"input"`
		Output  int `json:"output"`
	} `json:"limit"`
	Cost         *cost `json:"cost"`
	Experimental struct {
		Modes map[string]mode `json:"modes"`
	} `json:"experimental"`
	// These are our additions to the shape.
	Per     billing.Fees             `json:"per"`
	Regions map[string]billing.Money `json:"regions"`
	Surge   *billing.Surge           `json:"surge"`
}

type cost struct {
	Input       billing.Money  `json:"input"`
	Output      billing.Money  `json:"output"`
	CacheRead   *billing.Money `json:"cache_read"`
	CacheWrite  *billing.Money `json:"cache_write"`
	AudioInput  *billing.Money `json:"input_audio"`
	AudioOutput *billing.Money `json:"output_audio"`
	// The rates for images are our additions.
	ImageInput  *billing.Money `json:"input_image"`
	ImageOutput *billing.Money `json:"output_image"`

	Tiers []cost `json:"tiers"`
	// Tier is set within Tiers.
	Tier struct {
		Size int `json:"size"`
	} `json:"tier"`
}

type mode struct {
	Cost     *cost `json:"cost"`
	Provider struct {
		// Body asks for the mode, by the name that replies also give it.
		Body struct {
			ServiceTier string `json:"service_tier"`
			Speed       string `json:"speed"`
		} `json:"body"`
	} `json:"provider"`
}

func (m mode) name() string { return cmp.Or(m.Provider.Body.ServiceTier, m.Provider.Body.Speed) }

func (m model) traits() chat.Traits {
	images := slices.Contains(m.Modalities.Input, "image")
	t := chat.Traits{
		ContextWindow: m.Limit.Context,
		MaxInput:      m.Limit.Input,
		MaxOutput:     m.Limit.Output,
		Mode:          chat.ChatMode, // The overlay names the models that do something else.
		NoTools:       !m.ToolCall,
		NoImages:      !images,
		NoEmbeddings:  true, // The data does not say which models make them, so the overlay does.
		// The data leaves "pdf" off many models that see images and do read PDFs.
		NoDocuments: !images && !slices.Contains(m.Modalities.Input, "pdf"),
		NoSampling:  m.Temperature != nil && !*m.Temperature,
	}
	if !m.Reasoning {
		t.Thinking = chat.NoThinking
	}
	for _, option := range m.ReasoningOptions {
		switch option.Type {
		case "effort":
			t.Thinking = chat.EffortThinking
			t.Efforts = slices.DeleteFunc(slices.Clone(chat.Efforts), func(effort string) bool {
				return !slices.Contains(option.Values, effort)
			})
		case "budget_tokens":
			t.Thinking = cmp.Or(t.Thinking, chat.BudgetThinking)
		}
	}
	return t
}

func (m model) price() *billing.Price {
	if m.Cost == nil {
		return nil
	}
	p := &billing.Price{Rates: m.Cost.rates(billing.Rates{Per: m.Per}), Regions: m.Regions, Surge: m.Surge}
	for _, tier := range m.Cost.Tiers {
		p.Above = append(p.Above, billing.LongPrompt{Tokens: tier.Tier.Size, Rates: tier.rates(p.Rates)})
	}
	for _, mode := range m.Experimental.Modes {
		name := mode.name()
		if name == "" || mode.Cost == nil {
			continue
		}
		if p.Modes == nil {
			p.Modes = map[string]*billing.Price{}
		}
		p.Modes[name] = p.Mode(mode.Cost.rates(p.Rates))
	}
	return p
}

// rates fills in missing rates in the proportions of base.
func (c *cost) rates(base billing.Rates) billing.Rates {
	r := base.At(c.Input, c.Output)
	r.CachedInput, r.CacheWrite = *cmp.Or(c.CacheRead, &r.CachedInput), *cmp.Or(c.CacheWrite, &r.CacheWrite)
	r.AudioInput, r.AudioOutput = *cmp.Or(c.AudioInput, &r.AudioInput), *cmp.Or(c.AudioOutput, &r.AudioOutput)
	r.ImageInput, r.ImageOutput = *cmp.Or(c.ImageInput, &r.ImageInput), *cmp.Or(c.ImageOutput, &r.ImageOutput)
	return r
}
