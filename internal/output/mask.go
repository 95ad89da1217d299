package output

import (
	"regexp"

	"thole/internal/secret"
)

// gapFormat is the line that stands for output that was not kept, and gapLine matches it.
const gapFormat = "[… %d bytes of output were not kept …]\n"

var gapLine = regexp.MustCompile(`\[… \d+ bytes of output were not kept …\]\n`)

// Mask hides the secret values in plain output. cutOff says that the output may stop in the middle of a value.
func Mask(masker *secret.Masker, lines string, cutOff bool) string {
	return secret.MaskBlanks(blank(masker, lines, cutOff))
}

// blank overwrites secret values without moving any text, including the pieces of a value on either side of a gap in the output.
func blank(masker *secret.Masker, lines string, cutOff bool) string {
	if masker == nil {
		return lines
	}
	data, start := []byte(lines), 0
	for _, gap := range gapLine.FindAllIndex(data, -1) {
		masker.Blank(data[start:gap[0]], start > 0, true)
		start = gap[1]
	}
	masker.Blank(data[start:], start > 0, cutOff)
	return string(data)
}
