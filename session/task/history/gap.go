package history

import "regexp"

var gapLine = regexp.MustCompile(`\n\[… \d+ bytes of output were not kept …\]\n`)

// SplitAtGap parts what [Store.Text] returned at the line that stands for the output that was not kept.
// Without such a line, head is the whole text.
func SplitAtGap(text string) (head, gap, tail string) {
	at := gapLine.FindStringIndex(text)
	if at == nil {
		return text, "", ""
	}
	return text[:at[0]], text[at[0]:at[1]], text[at[1]:]
}
