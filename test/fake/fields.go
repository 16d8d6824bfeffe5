package fake

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// onlyFields refuses a member whose name is not among the space-separated known ones.
func onlyFields(v gjson.Result, known string) error {
	for _, name := range v.Get("@keys").Array() {
		if v.IsObject() && !slices.Contains(strings.Fields(known), name.Str) {
			return fmt.Errorf("unknown field %q: extra inputs are not permitted", name.Str)
		}
	}
	return nil
}
