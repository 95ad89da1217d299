package browser

import (
	"regexp"
	"strings"

	"thole/internal/secret"
)

// linkTarget matches the address of a link in an outline, if it has parameters.
var linkTarget = regexp.MustCompile(` -> [^\s"]+=[^\s"]*`)

// maskLinks masks the credentials in the addresses of an outline's links, as in the page's own address.
func (t *turn) maskLinks(outline string) string {
	known := read(t.b, t.profile.passwordsLocked)
	return linkTarget.ReplaceAllStringFunc(outline, func(target string) string {
		return secretQuery.ReplaceAllString(known.hideInAddresses(target), "${1}"+hidden)
	})
}

// maskOutline masks the secret values in an outline's lines, before they are searched or shortened. A long text spans
// several quoted lines, so maskOutline also finds a value that is split between two lines.
func maskOutline(masker *secret.Masker, lines []string) []string {
	if masker == nil {
		return lines
	}
	before, inner, after := make([]string, len(lines)), make([]string, len(lines)), make([]string, len(lines))
	for i, line := range lines {
		start, end := len(line)-len(strings.TrimLeft(line, " ")), len(line)
		if last := strings.LastIndexByte(line, '"'); last > start && line[start] == '"' {
			start, end = start+1, last
		}
		before[i], inner[i], after[i] = line[:start], line[start:end], line[end:]
	}
	masked := strings.Split(masker.Shortened(strings.Join(inner, "\n")), "\n")
	for i := range masked {
		masked[i] = before[i] + masked[i] + after[i]
	}
	return masked
}
