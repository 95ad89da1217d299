package harness

import (
	"regexp"
	"slices"
	"strings"
)

// EachVerb calls visit with the words and the help of `thole` itself, and of every verb and group that a help lists.
func (h *Home) EachVerb(visit func(verb []string, help string)) {
	listed := regexp.MustCompile(`(?m)^  ([a-z-]+) +[A-Z]`)
	var walk func(verb []string)
	walk = func(verb []string) {
		help := h.Thole(append(slices.Clone(verb), "--help")...)
		visit(verb, help)
		_, lists, _ := strings.Cut(help, "Examples:\n")
		_, lists, _ = strings.Cut(lists, "\n\n")
		for _, line := range listed.FindAllStringSubmatch(lists, -1) {
			if line[1] != "help" {
				walk(append(slices.Clone(verb), line[1]))
			}
		}
	}
	walk(nil)
}
