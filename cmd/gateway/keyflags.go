package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// keyEntry is a key's entry, or a patch to one. Values stay text, for the configuration's reader to judge.
type keyEntry map[string]any

// keySetting ties a flag to the place of its value in an entry.
type keySetting struct {
	flag, path, usage string
	read              func(string) any
}

var keySettings = []keySetting{
	{"team", "team", "the `name` of one of the configuration's teams", asText},
	{"models", "models", "the models and routes that it may call, as `names` or globs with commas between (default all)", asList},
	{"tools", "tools", "the gateway-run tools that it may use, as `names` or globs (default none)", asList},
	{"rpm", "limits.rpm", "the `number` of requests a minute", asText},
	{"tpm", "limits.tpm", "the `number` of tokens a minute", asText},
	{"concurrency", "limits.concurrency", "the `number` of requests at once", asText},
	{"max-wait", "limits.max_wait", "the `duration` that a request may queue for those limits", asText},
	{"budget", "budget", "`dollars/period`, as in 10/month; the period is day, week, month or total", asBudget},
	{"user-budget", "user_budget", "`dollars/period` for each end user", asBudget},
	{"expires", "expires", "the last `date` on which it works, in UTC, or a time", asText},
}

func asText(text string) any { return text }

func asList(text string) any { return strings.Split(text, ",") }

// asBudget leaves out a period that was not given, so an edit keeps the old one.
func asBudget(text string) any {
	usd, period, given := strings.Cut(strings.TrimPrefix(text, "$"), "/")
	budget := keyEntry{"usd": usd}
	if given {
		budget["period"] = period
	}
	return budget
}

func keyFlagNames() (names []string) {
	for _, s := range keySettings {
		names = append(names, s.flag)
	}
	return names
}

// keyFlags adds the flags of a key's settings, and returns the entry that they will fill.
func keyFlags(cmd *cobra.Command) keyEntry {
	entry := keyEntry{}
	for _, s := range keySettings {
		cmd.Flags().Func(s.flag, s.usage, func(text string) error {
			if strings.TrimSpace(text) == "" { // An unset shell variable must not lift a limit.
				return errors.New("it is empty")
			}
			value := s.read(text)
			if earlier, repeated := entry[s.path].([]string); repeated {
				value = slices.Concat(earlier, value.([]string))
			}
			entry.set(s.path, value)
			return nil
		})
	}
	return entry
}

func (e keyEntry) set(path string, value any) {
	outer, inner, nested := strings.Cut(path, ".")
	if !nested {
		e[path] = value
		return
	}
	if e[outer] == nil {
		e[outer] = keyEntry{}
	}
	e[outer].(keyEntry).set(inner, value)
}

// unset makes a patch remove the settings of the named flags.
func (e keyEntry) unset(cmd *cobra.Command, names []string) error {
	for _, name := range names {
		i := slices.Index(keyFlagNames(), name)
		if i < 0 {
			return fmt.Errorf("--unset has %q, which is not one of %s", name, strings.Join(keyFlagNames(), ", "))
		}
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s cannot go with --unset %[1]s", name)
		}
		e.set(keySettings[i].path, nil)
	}
	return nil
}
