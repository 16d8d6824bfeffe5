package ratelimit

import (
	"embed"
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/redis/go-redis/v9"

	"drover/internal/billing"
)

//go:embed lua
var sources embed.FS

var batchScript = script("scope", "rules", "verbs", "batch")

// script joins some files, each of which sees the locals of those before it.
func script(files ...string) *redis.Script {
	var source []byte
	for _, name := range files {
		text, err := sources.ReadFile("lua/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		source = append(source, text...)
	}
	return redis.NewScript(string(source))
}

// scriptCall is one run of lua/batch.lua: a batch's steps in one partition. It names each scope,
// and each set of limits, once. Numbers are packed as Lua holds them, which spares Redis parsing them.
type scriptCall struct {
	layout    layout
	partition partition
	keys      []string
	// scopes and limits hold the numbers, from 1, by which the script knows them.
	scopes                    map[scopeID]uint16
	limits                    map[limits]uint16
	packedLimits, packedSteps []byte
	// asking are the steps that get an answer.
	asking []*step
	reply  *redis.Cmd
}

// limits is a scope as one call sees it.
type limits struct {
	scope                           scopeID
	rpm, tpm, concurrency, requests int
	usd                             billing.Money
	period                          billing.Period
	start                           int64
}

func (r *Redis) newScriptCall(p partition, steps int) *scriptCall {
	const stepBytes = 80
	return &scriptCall{
		layout: r.layout, partition: p, keys: append(make([]string, 0, 9), r.settledKey(p)),
		scopes: map[scopeID]uint16{}, limits: map[limits]uint16{}, packedSteps: make([]byte, 0, steps*stepBytes),
	}
}

func (sc *scriptCall) add(s *step) {
	c, values := s.call, s.values
	if s.verb == settleVerb {
		values[3] = time.Since(s.ended).Milliseconds()
	}
	packed := packText(packText(sc.packedSteps, string(s.verb)), c.id)
	packed = packNumbers(packed, c.made.UnixMilli(), int64(max(0, c.tokens)), values[0], values[1], values[2], values[3])
	lengthAt := len(packed)
	packed = append(packed, 0, 0)
	for i := range c.scopes {
		if scope := &c.scopes[i]; sc.layout.partitionOf(scope) == sc.partition {
			packed = binary.LittleEndian.AppendUint16(packed, sc.numberOf(scope, c.made))
		}
	}
	binary.LittleEndian.PutUint16(packed[lengthAt:], uint16(len(packed)-lengthAt-2))
	sc.packedSteps = packed
	if s.levels != nil {
		sc.asking = append(sc.asking, s)
	}
}

// numberOf returns the number of a scope's limits, and packs them if they are new.
func (sc *scriptCall) numberOf(s *Scope, made time.Time) uint16 {
	l := limits{scope: s.id(), rpm: max(0, s.RPM), tpm: max(0, s.TPM), concurrency: s.Concurrency, requests: s.requests()}
	if s.Budget != nil {
		start, _ := s.Budget.Period.Span(made)
		l.usd, l.period, l.start = s.Budget.USD, s.Budget.Period, start.UnixMilli()
	}
	if number, known := sc.limits[l]; known {
		return number
	}
	if sc.scopes[l.scope] == 0 {
		sc.scopes[l.scope] = uint16(len(sc.scopes) + 1)
		prefix, name := sc.partition.prefix(), s.keyName()
		sc.keys = append(sc.keys, prefix+hashKey+name, prefix+leasesKey+name)
	}
	dollars, nanos := inDollars(l.usd)
	packed := binary.LittleEndian.AppendUint16(sc.packedLimits, sc.scopes[l.scope])
	packed = packNumbers(packed, int64(l.rpm), int64(l.tpm), int64(l.concurrency), int64(l.requests), dollars, nanos, l.start)
	sc.packedLimits = packText(packed, string(l.period))
	number := uint16(len(sc.limits) + 1)
	sc.limits[l] = number
	return number
}

func packText(packed []byte, text string) []byte { return append(append(packed, text...), 0) }

func packNumbers(packed []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(float64(n)))
	}
	return packed
}

// unpackReply gives each step that asked its levels and its grant.
func (sc *scriptCall) unpackReply() error {
	text, err := sc.reply.Text()
	if err != nil {
		return err
	}
	rest, short := []byte(text), false
	next := func() float64 {
		if short = len(rest) < 8; short {
			return 0
		}
		n := math.Float64frombits(binary.LittleEndian.Uint64(rest))
		rest = rest[8:]
		return n
	}
	for _, s := range sc.asking {
		s.outcome, s.granted = outcome(next()), billing.Money(next())
		for i := range s.call.scopes {
			if sc.layout.partitionOf(&s.call.scopes[i]) != sc.partition {
				continue
			}
			at := &s.levels[i]
			if *at = (level{requests: next(), tokens: next()}); s.outcome >= taken {
				continue
			}
			at.reservedTokens, at.inFlight, at.lastMinute = next(), int(next()), int(next())
			at.pausedFor = time.Duration(max(0, next())) * time.Millisecond
			at.spent = billing.Money(next())*billing.Dollar + billing.Money(next())
			at.reserved, at.unseeded = billing.Money(next()), next() == 1
		}
	}
	if short || len(rest) > 0 {
		return errors.New("redis's answer does not match the batch")
	}
	return nil
}
