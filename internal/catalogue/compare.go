package catalogue

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"drover/internal/billing"
)

// Difference is a standard rate on which another source disagrees, in USD for a million tokens.
type Difference struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Rate     string `json:"rate"`
	// Ours is unknown for a model that the catalogue does not price.
	Ours   billing.Cost  `json:"ours"`
	Theirs billing.Money `json:"theirs"`
}

// rateNames are the rates that are compared, as the configuration names them.
var rateNames = [...]string{"input", "cached_input", "cache_write", "output"}

// listing is a model in another source. A rate that it leaves out is unknown.
type listing struct {
	vendor, model string
	rates         [len(rateNames)]billing.Cost
}

// otherVendorNames maps the names that other sources give to ours.
var otherVendorNames = map[string]string{"gemini": "google", "x-ai": "xai"}

// Compare reads LiteLLM's price file or genai-prices' data.json. It returns how many of its models both
// price, and where they differ. today, as 2006-01-02, chooses among prices that start on a date.
func (c *Catalogue) Compare(source io.Reader, today string) (shared int, differences []Difference, err error) {
	data, err := readSource(source)
	if err != nil {
		return 0, nil, err
	}
	file := gjson.ParseBytes(data)
	listings := readLiteLLM(file)
	if file.IsArray() {
		listings = readGenAIPrices(file, today)
	}
	seen := map[[2]string]bool{}
	for _, l := range listings {
		if name, differs := otherVendorNames[l.vendor]; differs {
			l.vendor = name
		}
		vendor, key := c.VendorOf(l.vendor, ""), [2]string{l.vendor, l.model}
		if vendor.Name == "" || seen[key] || !l.rates[0].Known {
			continue
		}
		seen[key] = true
		entry, _ := vendor.Lookup(l.model)
		if entry.Price == nil {
			differences = append(differences, Difference{Provider: l.vendor, Model: l.model, Rate: rateNames[0], Theirs: l.rates[0].Amount})
			continue
		}
		shared++
		p := entry.Price
		for i, ours := range [...]billing.Money{p.Input, p.CachedInput, p.CacheWrite, p.Output} {
			if theirs := l.rates[i]; theirs.Known && theirs.Amount != ours {
				differences = append(differences, Difference{l.vendor, l.model, rateNames[i], billing.Known(ours), theirs.Amount})
			}
		}
	}
	if len(seen) == 0 {
		return 0, nil, errors.New("it prices no model of a known provider; give LiteLLM's model_prices_and_context_window.json or genai-prices' data.json")
	}
	return shared, differences, nil
}

func readLiteLLM(file gjson.Result) (listings []listing) {
	for name, entry := range file.ForEach {
		l := listing{vendor: entry.Get("litellm_provider").Str}
		l.model = strings.TrimPrefix(name.Str, l.vendor+"/")
		for i, field := range [...]string{"input_cost_per_token", "cache_read_input_token_cost", "cache_creation_input_token_cost", "output_cost_per_token"} {
			rate := entry.Get(field)
			if offPeak := entry.Get("off_peak_pricing." + field); offPeak.Exists() { // Ours are off-peak, with a surge.
				rate = offPeak
			}
			l.rates[i] = perMillion(rate, 1e6)
		}
		listings = append(listings, l)
	}
	return listings
}

func readGenAIPrices(file gjson.Result, today string) (listings []listing) {
	for _, provider := range file.Array() {
		for _, m := range provider.Get("models").Array() {
			l := listing{vendor: provider.Get("id").Str, model: m.Get("id").Str}
			prices := pricesInForce(m.Get("prices"), today)
			for i, field := range [...]string{"input_mtok", "cache_read_mtok", "cache_write_mtok", "output_mtok"} {
				rate := prices.Get(field)
				if rate.IsObject() {
					rate = rate.Get("base")
				}
				l.rates[i] = perMillion(rate, 1)
			}
			listings = append(listings, l)
		}
	}
	return listings
}

// pricesInForce takes the last prices that have started, and leaves out those for certain hours.
func pricesInForce(prices gjson.Result, today string) (inForce gjson.Result) {
	if !prices.IsArray() {
		return prices
	}
	for _, p := range prices.Array() {
		if !p.Get("constraint.start_time").Exists() && p.Get("constraint.start_date").Str <= today {
			inForce = p.Get("prices")
		}
	}
	return inForce
}

// perMillion takes 0 for unknown, since sources write it for what does not apply.
func perMillion(rate gjson.Result, scale float64) billing.Cost {
	amount, err := billing.ParseMoney(strconv.FormatFloat(rate.Num*scale, 'g', -1, 64))
	return billing.Cost{Amount: amount, Known: err == nil && amount > 0}
}
