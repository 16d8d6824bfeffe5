package schema

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// An error tells at most maxTold faults, out of the first maxRead.
const maxTold, maxRead, maxPath, maxCause = 5, 256, 100, 300

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// fault is one thing wrong with a value.
type fault struct {
	path  []string
	cause string
}

func (f *fault) within(step string) *fault {
	f.path = slices.Insert(f.path, 0, step)
	return f
}

func (f *fault) Error() string {
	if len(f.path) == 0 {
		return shorten(f.cause, maxCause)
	}
	var pointer strings.Builder
	for _, step := range f.path {
		pointer.WriteString("/" + pointerEscaper.Replace(shorten(step, maxPath)))
	}
	return "at " + shorten(pointer.String(), maxPath) + ": " + shorten(f.cause, maxCause)
}

func shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// describe turns the library's tree of errors into one line, in a fixed order.
func describe(err error) error {
	tree, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	r := report{printer: message.NewPrinter(language.English)}
	faults := r.faults(tree)
	if r.circular {
		return ErrTooCostly
	}
	if len(faults) > maxTold {
		faults = append(faults[:maxTold], "and more")
	}
	return errors.New(strings.Join(faults, "; "))
}

type report struct {
	printer *message.Printer
	read    int
	// circular is set if the schema refers to itself without end, which is not the value's fault.
	circular bool
}

func (r *report) faults(e *jsonschema.ValidationError) (faults []string) {
	if len(e.Causes) == 0 {
		r.read++
		return []string{(&fault{e.InstanceLocation, r.cause(e.ErrorKind)}).Error()}
	}
	for _, cause := range e.Causes {
		if r.read < maxRead {
			faults = append(faults, r.faults(cause)...)
		}
	}
	slices.Sort(faults)
	faults = slices.Compact(faults)
	switch e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		return faults
	case *kind.AnyOf, *kind.OneOf:
		return []string{(&fault{e.InstanceLocation, "fits no alternative (" + strings.Join(faults, " | ") + ")"}).Error()}
	}
	return []string{(&fault{e.InstanceLocation, r.cause(e.ErrorKind) + " (" + strings.Join(faults, "; ") + ")"}).Error()}
}

// cause words the bounds itself, since the library rounds their numbers.
func (r *report) cause(k jsonschema.ErrorKind) string {
	switch k := k.(type) {
	case *kind.Minimum:
		return bound("at least", k.Want, k.Got)
	case *kind.Maximum:
		return bound("at most", k.Want, k.Got)
	case *kind.ExclusiveMinimum:
		return bound("more than", k.Want, k.Got)
	case *kind.ExclusiveMaximum:
		return bound("less than", k.Want, k.Got)
	case *kind.MultipleOf:
		return bound("a multiple of", k.Want, k.Got)
	case *kind.Pattern:
		return "must match the pattern " + k.Want
	case *kind.FalseSchema:
		return "is not allowed"
	case *kind.AdditionalProperties:
		slices.Sort(k.Properties)
	case *kind.RefCycle:
		r.circular = true
	}
	return k.LocalizedString(r.printer)
}

func bound(relation string, want, got *big.Rat) string {
	return fmt.Sprintf("must be %s %s, not %s", relation, decimal(want), decimal(got))
}

func decimal(n *big.Rat) string {
	places, _ := n.FloatPrec()
	return n.FloatString(places)
}
