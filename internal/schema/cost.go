package schema

import (
	"net/url"
	"slices"
	"strings"

	"drover/internal/rawjson"
)

// The library cannot be stopped while it compiles, so the work is estimated first. A unit is about a nanosecond.
const (
	workPerSubschema = 30_000
	workPerValue     = 500
	// workPerNumber covers making an exact fraction of a number with an exponent.
	workPerNumber = 10_000
	// workPerLevel covers the copy of its place that each fault carries.
	workPerLevel = 100
	// Each subschema has its whole path spelt out, escaped, split and hashed many times.
	workPerPathByte = 40
	// Each subschema is compared with every other, and with every one that has an $id.
	workPerPair, workPerID = 5, 40
	// workPerTarget is for a $ref, which may have the index of all subschemas copied.
	workPerTarget = 50
)

// holders lists the keywords whose every member or item is taken for a schema, be it one or not.
var holders = []string{
	"properties", "patternProperties", "$defs", "definitions", "dependencies", "dependentSchemas",
	"allOf", "anyOf", "oneOf", "prefixItems", "items",
}

// shape is what the work of compiling depends on. A $ref can make a schema of any object, so all of them count.
type shape struct {
	subschemas, pathBytes int
	ids, idBytes          int
	// targets holds the references, and levels the depths that they point to.
	targets map[string]bool
	levels  map[int]bool
	// linear is the work that each value causes by itself.
	linear int64
}

func shapeOf(schema rawjson.Value) *shape {
	s := &shape{targets: map[string]bool{}, levels: map[int]bool{}}
	s.add(schema, nil, true, 0, 0)
	return s
}

func (s *shape) add(v rawjson.Value, name rawjson.Text, held bool, depth, path int) {
	s.linear += int64(workPerValue + depth*workPerLevel)
	if held || v.Kind() == rawjson.Object || v.Kind() == rawjson.Bool {
		s.subschemas++
		s.pathBytes += path
		s.linear += int64(path) * int64(workPerPathByte+depth)
	}
	switch {
	case v.Kind() == rawjson.Number && (len(v.Raw()) > 20 || strings.ContainsAny(string(v.Raw()), "eE")):
		s.linear += workPerNumber
	case v.Kind() != rawjson.String:
	case name.Is("$id"), name.Is("id"):
		s.ids++
		s.idBytes += len(v.Raw())
	case name.Is("$ref"), name.Is("$dynamicRef"), name.Is("$recursiveRef"):
		target, _ := url.PathUnescape(v.String()) // A broken one does not compile.
		s.targets[target], s.levels[strings.Count(target, "/")] = true, true
	}
	holds := slices.ContainsFunc(holders, name.Is) && !held
	for key, member := range v.Members() {
		s.add(member, key, holds, depth+1, path+1+len(key))
	}
	for _, item := range v.Items() {
		s.add(item, nil, holds, depth+1, path+len("/9999"))
	}
	s.linear += collisions(v)
}

// collisions is the work of proving a list unique. The library's hash does not tell all lists and objects apart.
func collisions(list rawjson.Value) (work int64) {
	nested := int64(0)
	for _, item := range list.Items() {
		if item.Kind() == rawjson.Array || item.Kind() == rawjson.Object {
			nested++
		}
	}
	return nested * int64(list.Count()) * workPerPair
}

func (s *shape) work() int64 {
	n, paths, targets := int64(s.subschemas), int64(s.pathBytes), int64(len(s.targets))
	// A subschema is validated once more for each reference to something that holds it.
	passes := max(1, min(targets, int64(len(s.levels)*(1+s.ids))))
	pairs := n * (n*workPerPair + paths/32 + int64(s.ids)*workPerID)
	names := (n + targets) * int64(s.idBytes) * 8
	return passes*(n*workPerSubschema+s.linear) + pairs + names + targets*(n*workPerTarget+paths/4)
}
