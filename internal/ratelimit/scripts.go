package ratelimit

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"drover/internal/billing"
	"drover/internal/redisconn"
)

const (
	// keyPrefix carries the version of the scripts' data.
	keyPrefix = redisconn.Prefix + "limits:v1:"
	// longestName bounds a key, since clients can invent end users and models.
	longestName = 128
	levelFields = 9
)

//go:embed lua
var sources embed.FS

var (
	admitScript  = script("measure", "admit")
	readScript   = script("measure", "read")
	settleScript = script("settle")
	renewScript  = script("renew")
	seedScript   = script("seed")
	pauseScript  = script("pause")
)

// script joins some parts to the start that they share.
func script(parts ...string) *redis.Script {
	source := sourceOf("scope")
	for _, name := range parts {
		source += sourceOf(name)
	}
	return redis.NewScript(source)
}

func sourceOf(name string) string {
	text, err := sources.ReadFile("lua/" + name + ".lua")
	if err != nil {
		panic(err)
	}
	return string(text)
}

// command is one run of a script, in the layout that lua/scope.lua reads.
type command struct {
	script *redis.Script
	keys   []string
	args   []any
}

func (r *Redis) command(script *redis.Script, c *call, own [3]int64) command {
	keys := append(make([]string, 0, 1+2*len(c.scopes)), r.settledKey)
	args := append(make([]any, 0, 5+8*len(c.scopes)), c.id, r.Lease.Milliseconds(), own[0], own[1], own[2])
	for i := range c.scopes {
		s := &c.scopes[i]
		name := s.keyName()
		keys = append(keys, keyPrefix+"scope:"+name, keyPrefix+"leases:"+name)
		budget, start := billing.Budget{}, c.made
		if s.Budget != nil {
			budget = *s.Budget
			start, _ = budget.Period.Span(c.made)
		}
		args = append(args, max(0, s.RPM), max(0, s.TPM), s.Concurrency, s.requests(), s.share(c.tokens),
			int64(budget.USD), string(budget.Period), start.UnixMilli())
	}
	return command{script, keys, args}
}

func (s *Scope) keyName() string {
	if len(s.Name) <= longestName {
		return s.Kind.String() + ":" + s.Name
	}
	sum := sha256.Sum256([]byte(s.Name))
	return s.Kind.String() + "#" + hex.EncodeToString(sum[:])
}

// parseVerdict reads what lua/measure.lua answers: the grant if there is one, then each scope's level.
func parseVerdict(reply *redis.Cmd, scopes int) (v verdict, fits bool, err error) {
	fields, err := reply.StringSlice()
	if err != nil {
		return v, false, err
	}
	if len(fields) != 1+levelFields*scopes {
		return v, false, fmt.Errorf("redis answered %d values for %d scopes", len(fields), scopes)
	}
	float := func(text string) float64 {
		n, bad := strconv.ParseFloat(text, 64)
		err = errors.Join(err, bad)
		return n
	}
	integer := func(text string) int64 {
		n, bad := strconv.ParseInt(text, 10, 64)
		err = errors.Join(err, bad)
		return n
	}
	fits = fields[0] != ""
	if fits {
		v.granted = billing.Money(integer(fields[0]))
	}
	v.levels = make([]level, scopes)
	for i := range v.levels {
		f := fields[1+levelFields*i:]
		v.levels[i] = level{
			requests: float(f[0]), tokens: float(f[1]), inFlight: int(integer(f[2])), lastMinute: int(integer(f[3])),
			pausedFor: time.Duration(integer(f[4])) * time.Millisecond,
			spent:     billing.Money(integer(f[5])), reserved: billing.Money(integer(f[6])), unseeded: f[7] == "1", reservedTokens: float(f[8]),
		}
	}
	return v, fits, err
}
