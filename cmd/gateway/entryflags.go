package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// entryFields is a key's or a team's entry, or a patch to one. Values stay text, for the configuration's reader to judge.
type entryFields map[string]any

// entrySetting ties a flag to the place of its value in an entry.
type entrySetting struct {
	flag, path, usage string
	read              func(string) (any, error)
}

// sharedSettings are those of both keys and teams.
var sharedSettings = []entrySetting{
	{"models", "models", "the models and routes that it may call, as `names` or globs with commas between (default all)", asList},
	{"rpm", "limits.rpm", "the `number` of requests a minute", asText},
	{"tpm", "limits.tpm", "the `number` of tokens a minute", asText},
	{"concurrency", "limits.concurrency", "the `number` of requests at once", asText},
	{"max-wait", "limits.max_wait", "the `duration` that a request may queue for those limits", asText},
	{"budget", "budget", "`dollars/period`, as in 10/month; the period is day, week, month or total", asBudget},
	{"policy", "policy", "one `field=value` of its policy, as in response_cache.ttl=1h; may be repeated", asPolicy},
	{"metadata", "metadata", "one `name=value` of its metadata; may be repeated", asMetadata},
}

func asText(text string) (any, error) { return text, nil }

func asList(text string) (any, error) { return strings.Split(text, ","), nil }

// asBudget leaves out a period that was not given, so an edit keeps the old one.
func asBudget(text string) (any, error) {
	usd, period, given := strings.Cut(strings.TrimPrefix(text, "$"), "/")
	budget := map[string]any{"usd": usd}
	if given {
		budget["period"] = period
	}
	return budget, nil
}

func asPolicy(text string) (any, error) {
	path, value, _ := strings.Cut(text, "=")
	if value == "" {
		return nil, errors.New("it must be a field, = and a value")
	}
	policy := entryFields{}
	policy.set(path, value)
	return policy, nil
}

// asMetadata takes an empty value, which removes the name.
func asMetadata(text string) (any, error) {
	name, value, given := strings.Cut(text, "=")
	if !given {
		return nil, errors.New("it must be a name, = and a value")
	}
	return entryFields{name: value}, nil
}

func flagNames(settings []entrySetting) (names []string) {
	for _, s := range settings {
		names = append(names, s.flag)
	}
	return names
}

// entryFlags adds the flags of some settings, and returns the entry that they will fill.
func entryFlags(cmd *cobra.Command, settings []entrySetting) entryFields {
	entry := entryFields{}
	for _, s := range settings {
		cmd.Flags().Func(s.flag, s.usage, func(text string) error {
			if strings.TrimSpace(text) == "" { // An unset shell variable must not lift a limit.
				return errors.New("it is empty")
			}
			value, err := s.read(text)
			if err == nil {
				entry.set(s.path, joined(entry[s.path], value))
			}
			return err
		})
	}
	return entry
}

// joined adds the value of a repeated flag to its earlier ones, if they make a list or a mapping.
func joined(earlier, value any) any {
	switch earlier := earlier.(type) {
	case []string:
		return slices.Concat(earlier, value.([]string))
	case entryFields:
		maps.Copy(earlier, value.(entryFields))
		return earlier
	}
	return value
}

func (e entryFields) set(path string, value any) {
	outer, inner, nested := strings.Cut(path, ".")
	if !nested {
		e[path] = value
		return
	}
	if e[outer] == nil {
		e[outer] = entryFields{}
	}
	e[outer].(entryFields).set(inner, value)
}

// unset makes a patch remove the settings of the named flags.
func (e entryFields) unset(cmd *cobra.Command, settings []entrySetting, names []string) error {
	for _, name := range names {
		i := slices.Index(flagNames(settings), name)
		if i < 0 {
			return fmt.Errorf("--unset has %q, which is not one of %s", name, strings.Join(flagNames(settings), ", "))
		}
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s cannot go with --unset %[1]s", name)
		}
		e.set(settings[i].path, nil)
	}
	return nil
}
