package dashboard

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"thole/internal/api"
)

// These tones are the dashboard's own. The daemon's views do not use them.
const (
	toneTitle    api.Tone = "title"
	toneSelected api.Tone = "selected"
)

// A theme has a style for each tone. No information is conveyed by colour alone. The styles do not use Lip Gloss,
// because importing it would make every tholed probe its terminal at start-up.
type theme map[api.Tone]ansi.Style

// newTheme takes the terminal's own colours, apart from those that are too pale on a light background.
func newTheme(dark bool) theme {
	in := func(color ansi.Color) ansi.Style { return ansi.Style{}.ForegroundColor(color) }
	red, green, blue, yellow := in(ansi.Red), in(ansi.Green), in(ansi.Cyan), in(ansi.Yellow)
	if !dark {
		green, blue, yellow = in(ansi.IndexedColor(28)), in(ansi.Blue), in(ansi.IndexedColor(130))
	}
	return theme{
		api.ToneDim: ansi.Style{}.Faint(), api.ToneAttention: yellow.Bold(),
		api.ToneBusy: blue, api.ToneChanged: blue, api.ToneOK: green, api.ToneAdded: green, api.ToneFailed: red, api.ToneRemoved: red,
		toneTitle: ansi.Style{}.Bold(), toneSelected: ansi.Style{}.Reverse(true),
	}
}

func (t theme) paint(tone api.Tone, words string) string {
	if tone == "" || words == "" {
		return words
	}
	return t[tone].Styled(words)
}

// spans paints each span in its tone. The text is untrusted, so its control characters are escaped.
func (t theme) spans(spans []api.Span) string {
	var line strings.Builder
	for _, span := range spans {
		line.WriteString(t.paint(span.Tone, printable(span.Text)))
	}
	return line.String()
}

func plain(spans []api.Span) string {
	var line strings.Builder
	for _, span := range spans {
		line.WriteString(span.Text)
	}
	return line.String()
}

// marks has a character for each icon. Any other icon is a circle.
var marks = map[api.Icon]string{
	"": "", api.IconProject: "", api.IconTrash: "", api.IconUser: "", api.IconHost: "◆", api.IconOffline: "⊘", api.IconServer: "■",
	api.IconBrowser: "◇", api.IconRequest: "?", api.IconAttention: "●", api.IconBusy: "◐", api.IconPassed: "✓", api.IconFailed: "✗",
	api.IconCancelled: "–", api.IconAdded: "A", api.IconModified: "M", api.IconDeleted: "D", api.IconRenamed: "R", api.IconComment: "┃", api.IconMore: "…",
}

// fit cuts or pads a line to a width.
func fit(line string, width int) string {
	line = ansi.Truncate(line, max(width, 0), "…")
	return line + strings.Repeat(" ", max(width-ansi.StringWidth(line), 0))
}

// wrap breaks text into lines between words. The text is untrusted, so its control characters are escaped.
func wrap(paragraphs string, width int) (lines []string) {
	for line := range strings.Lines(paragraphs) {
		lines = append(lines, strings.Split(ansi.Wrap(printable(strings.TrimSuffix(line, "\n")), max(width, 2), ""), "\n")...)
	}
	return lines
}
