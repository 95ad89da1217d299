package git

import "strings"

// ShortRef returns a branch's name as people write it, such as main or origin/develop.
func ShortRef(ref string) string {
	if name, ok := strings.CutPrefix(ref, Heads); ok {
		return name
	}
	return strings.TrimPrefix(ref, "refs/remotes/")
}
