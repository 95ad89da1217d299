package codex

import (
	"strings"
)

// PatchedFiles returns the files that a patch in Codex's format adds, changes, deletes or moves.
func PatchedFiles(patch string) (found []string) {
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
			if name, is := strings.CutPrefix(line, header); is {
				found = append(found, strings.TrimSpace(name))
			}
		}
	}
	return found
}
