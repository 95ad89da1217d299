package text

import (
	"fmt"
	"strings"
)

// Examples writes the first few items of a list on one line.
func Examples(items []string) string {
	const shown = 5
	var words []string
	for _, item := range items[:min(len(items), shown)] {
		words = append(words, Shorten(Line(item), 200))
	}
	if len(items) > shown {
		words = append(words, fmt.Sprintf("and %d more", len(items)-shown))
	}
	return strings.Join(words, ", ")
}
