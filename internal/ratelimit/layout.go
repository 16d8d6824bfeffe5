package ratelimit

import (
	"crypto/sha256"
	"encoding/hex"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"drover/internal/redisconn"
)

const (
	// keyVersion is the version of the scripts' data.
	keyVersion = "limits:v1:"
	keyPrefix  = redisconn.Prefix + keyVersion
	// A scope has two keys, named by these and its keyName.
	hashKey, leasesKey = "scope:", "leases:"
	// longestName bounds a key, since clients can invent end users and models.
	longestName = 128
	// spreadOver is enough partitions to load dozens of nodes evenly. Stored keys depend on it.
	spreadOver = 256
)

// layout says how scopes are divided among partitions. All replicas of a fleet must have the same.
type layout string

const (
	single layout = "single"
	spread layout = "spread"
)

// partition is the scopes that share a hash tag, which one script call can therefore change together.
// Zero is the single layout's.
type partition uint16

var onlyPartition = []partition{0}

func (p partition) prefix() string {
	if p == 0 {
		return keyPrefix
	}
	return "{drover:" + strconv.Itoa(int(p)) + "}:" + keyVersion
}

// settledKey lists the calls whose settling a partition must not repeat.
func (r *Redis) settledKey(p partition) string { return p.prefix() + "settled:" + r.replica }

func (s *Scope) keyName() string {
	if len(s.Name) <= longestName {
		return s.Kind.String() + ":" + s.Name
	}
	sum := sha256.Sum256([]byte(s.Name))
	return s.Kind.String() + "#" + hex.EncodeToString(sum[:])
}

func (l layout) partitionOf(s *Scope) partition {
	if l != spread {
		return 0
	}
	return spreadPartition(s.keyName())
}

// spreadPartition puts a target, with whichever key of its pool, beside its deployment: every call needs both.
func spreadPartition(keyName string) partition {
	if target, ok := strings.CutPrefix(keyName, Target.String()+":"); ok {
		deployment, _, _ := strings.Cut(target, "#")
		keyName = Model.String() + ":" + deployment
	}
	return partition(1 + crc32.ChecksumIEEE([]byte(keyName))%spreadOver)
}

// partitions lists those that some scopes lie in, from the narrowest scope's to the most widely shared one's.
func (l layout) partitions(scopes []Scope) []partition {
	if l != spread {
		return onlyPartition
	}
	narrowFirst := slices.Clone(scopes)
	slices.SortStableFunc(narrowFirst, func(a, b Scope) int { return int(b.Kind) - int(a.Kind) })
	list := make([]partition, 0, len(scopes))
	for i := range narrowFirst {
		if p := l.partitionOf(&narrowFirst[i]); !slices.Contains(list, p) {
			list = append(list, p)
		}
	}
	return list
}
