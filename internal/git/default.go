package git

import (
	"slices"
	"strings"
)

// MayBeDefault reports whether a change of the reference with this full name may change [Refs.Default], or move one
// of the branches that it returns. It starts no process, and so does not work for a [Checkout.Reftable].
func (c Checkout) MayBeDefault(ref string) bool {
	places := []string{"refs/remotes/origin/", "refs/remotes/upstream/", Heads}
	names := append(usualDefaults(), "HEAD")
	for _, place := range places {
		if name, ok := strings.CutPrefix(ReadLine(c.CommonDir, place, "HEAD"), "ref: "+place); ok {
			names = append(names, name)
		}
	}
	return slices.ContainsFunc(places, func(place string) bool {
		name, ok := strings.CutPrefix(ref, place)
		return ok && slices.Contains(names, name)
	})
}
