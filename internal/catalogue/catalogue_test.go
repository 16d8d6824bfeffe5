package catalogue

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"drover/internal/chat"
)

func vendor(name string) *Vendor {
	return Embedded().VendorOf(name, "")
}

func TestModelsHaveTheirQuirks(t *testing.T) {
	// A word is a quirk that is set, !word one that is not, and word=value any other.
	tests := []struct{ vendor, model, want string }{
		{"openai", "gpt-4o", "context_window=128000 max_output=16384 thinking=none cap_field= !no_sampling !no_schema !tools_need_responses"},
		{"openai", "gpt-4o-mini-2024-07-18", "context_window=128000 !no_schema"},
		{"openai", "o3", "cap_field=max_completion_tokens no_sampling always_thinks !responses_only"},
		{"openai", "o3-pro", "responses_only"},
		{"openai", "gpt-5.3-codex", "responses_only"},
		{"openai", "gpt-5.2", "!tools_need_responses !always_thinks"},
		{"openai", "gpt-5.5", "tools_need_responses !thinks_by_default !no_documents"},
		{"openai", "gpt-6-luna", "max_input=922000 tools_need_responses thinks_by_default !always_thinks"},
		{"openai", "gpt-6.1-sol", "tools_need_responses always_thinks no_sampling efforts=[low,medium,high,xhigh,max]"},
		{"openai", "gpt-7", "context_window=0 tools_need_responses no_sampling"},
		{"azure", "gpt-35-turbo", "!tools_need_responses !no_sampling"},
		{"", "gpt-5.5", "context_window=1050000 !tools_need_responses"},
		{"anthropic", "claude-haiku-4-5-20251001", "thinking=budget min_cache_tokens=4096 !no_prefill !no_sampling !late_system"},
		{"anthropic", "claude-opus-4-20250514", "thinking=budget !no_prefill !no_sampling"},
		{"anthropic", "claude-opus-4-5", "thinking=budget"},
		{"anthropic", "claude-sonnet-4-6", "thinking=adaptive no_prefill !no_sampling min_cache_tokens=1024"},
		{"anthropic", "claude-opus-4-7", "no_sampling !late_system min_cache_tokens=2048"},
		{"anthropic", "claude-opus-4-8", "late_system !no_forced_choice min_cache_tokens=1024"},
		{"anthropic", "claude-fable-5", "always_thinks !bound_thinking min_cache_tokens=512"},
		{"anthropic", "claude-mythos-5", "always_thinks !bound_thinking"},
		{"anthropic", "claude-haiku-5-5", "no_sampling !no_forced_choice"},
		{"anthropic", "claude-sonnet-5-5", "max_output=128000 no_forced_choice bound_thinking"},
		{"anthropic", "claude-opus-6", "max_output=0 thinking=adaptive no_sampling no_forced_choice bound_thinking"},
		{"google", "gemini-2.5-flash", "thinking=budget !signed_calls !always_thinks"},
		{"google", "gemini-3.1-flash-lite", "thinking=effort signed_calls !no_prefill efforts=[minimal,low,medium,high]"},
		{"google", "gemini-5-flash", "signed_calls no_prefill no_sampling efforts=[low,medium,high]"},
		{"deepseek", "deepseek-flash", "cap_field=max_tokens no_developer_role no_schema no_images thinking=toggle replays_reasoning"},
		{"deepseek", "deepseek-v5", "cap_field=max_tokens no_forced_choice thinks_by_default"},
		{"mistral", "some-fine-tune", "nine_character_ids"},
		{"", "mistralai/Mistral-Small-3", "nine_character_ids"},
	}
	for _, tt := range tests {
		entry, _ := vendor(tt.vendor).Lookup(tt.model)
		for word := range strings.FieldsSeq(tt.want) {
			name, want, valued := strings.Cut(strings.TrimPrefix(word, "!"), "=")
			if !valued {
				want = fmt.Sprint(word == name)
			}
			got := fmt.Sprint(reflect.ValueOf(Quirks(&entry.Traits)[name]).Elem())
			if strings.ReplaceAll(got, " ", ",") != want {
				t.Errorf("%s/%s: %s is %s, want %s", tt.vendor, tt.model, name, got, want)
			}
		}
	}
}

func TestAnUnknownModelHasNoTraitsAndNoPrice(t *testing.T) {
	for _, name := range []string{"", "openai", "azure", "anthropic", "google"} {
		if entry, found := vendor(name).Lookup("my-model"); found || !reflect.DeepEqual(entry, Entry{}) {
			t.Errorf("%s: got %+v", name, entry)
		}
	}
	if entry, found := vendor("google").Lookup("gemma-4-31b-it"); !found || entry.Price != nil {
		t.Errorf("an entry without a cost has the price %+v", entry.Price)
	}
}

func TestPrices(t *testing.T) {
	noon := time.Date(2026, 12, 21, 12, 0, 0, 0, time.UTC)
	short := chat.Usage{Prompt: 30_000, Cached: 10_000, CacheWrite: 10_000, Completion: 10_000}
	long := chat.Usage{Prompt: 1_000_000, Cached: 500_000, Completion: 100_000}
	in := func(u chat.Usage, mode string) chat.Usage { u.Mode = mode; return u }
	tests := []struct {
		model string
		usage chat.Usage
		at    time.Time
		want  string
	}{
		{"gpt-4o", short, noon, "0.1625"},
		{"gpt-5.5", long, noon, "10"},
		{"gpt-5.5", in(short, "priority"), noon, "1.0125"},
		{"gpt-5.5", in(long, "priority"), noon, "25"},
		{"gpt-6.1-sol", short, noon, "0.146"},
		{"gpt-6.1-sol", long, noon, "3.6"},
		{"claude-opus-4-8", in(short, "fast"), noon, "0.735"},
		{"claude-haiku-5-5", long, noon, "0.525"},
		{"gemini-3.8-flash", short, noon, "0.05325"},
		{"gemini-3.8-flash", short, noon.AddDate(0, 1, 0), "0.1065"},
		{"claude-sonnet-5-6", short, noon, "0.146"},
		{"gemini-3.6-flash", short, noon, "0.05325"},
		{"deepseek-v4-pro", short, noon, "0.03322"},
		{"deepseek-flash", short, noon, "0.00903"},
		{"deepseek-flash", short, noon.Add(-3 * time.Hour), "0.01806"},
	}
	for _, tt := range tests {
		entry, _ := Embedded().Maker(tt.model).Lookup(tt.model)
		if got := entry.Price.Cost(tt.usage, tt.at).String(); got != tt.want {
			t.Errorf("%s, %+v at %s: cost %s, want %s", tt.model, tt.usage, tt.at, got, tt.want)
		}
	}
}

func TestRetiredModelsNameTheirSuccessors(t *testing.T) {
	for model, want := range map[string]string{
		"claude-sonnet-4-20250514": "claude-sonnet-5-5", "claude-sonnet-4-5": "claude-sonnet-5-5", "claude-sonnet-4-6": "",
		"claude-3-haiku-20240307": "claude-haiku-5-5", "gemini-2.0-flash": "gemini-3.8-flash", "gemini-2.5-flash": "",
		"deepseek-chat": "deepseek-flash", "gpt-4o": "",
	} {
		if got := Embedded().Maker(model).Successor(model); got != want {
			t.Errorf("%s: successor %q, want %q", model, got, want)
		}
	}
}

func TestPicksAndSuccessorsAreCurrentPricedAndTakeTools(t *testing.T) {
	for _, v := range Embedded().Vendors {
		if v.Family == nil {
			continue
		}
		models := []string{v.Picks.Cheap, v.Picks.Middle, v.Picks.Strong}
		for _, r := range v.Retired {
			models = append(models, r.Successor)
		}
		for _, model := range models {
			if entry, _ := v.Lookup(model); entry.Price == nil || entry.Traits.NoTools || v.Successor(model) != "" {
				t.Errorf("%s recommends %q: %+v", v.Name, model, entry)
			}
		}
	}
}

func TestEveryRuleIsValid(t *testing.T) {
	for i, r := range Embedded().quirks {
		var traits chat.Traits
		r.apply(&traits) // It panics at an unknown quirk or a value of the wrong type.
		for _, name := range r.Vendors {
			if vendor(name).Name != name {
				t.Errorf("rule %d names the unknown vendor %q", i, name)
			}
		}
	}
}

func TestEveryTraitHasAQuirkName(t *testing.T) {
	var traits chat.Traits
	named := map[any]bool{}
	for _, field := range Quirks(&traits) {
		named[field] = true
	}
	for field, value := range reflect.ValueOf(&traits).Elem().Fields() {
		if !named[value.Addr().Interface()] {
			t.Errorf("Quirks lacks %s", field.Name)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		load(nil)
	}
}
