package dashboard

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"thole/internal/api"
)

// A field is a line of input, with a shell's editing keys. The Bubbles library has such a field, but importing it would
// make every tholed search PATH for a clipboard program at start-up.
type field struct {
	// before and after are the text on each side of the cursor.
	before, after []rune
	// example is shown while there is no text.
	example string
	secret  bool
}

func (f *field) value() string { return string(f.before) + string(f.after) }

func (f *field) set(value string) { f.before, f.after = []rune(value), nil }

// moveTo puts the cursor after a number of characters.
func (f *field) moveTo(place int) {
	all := slices.Concat(f.before, f.after)
	place = max(min(place, len(all)), 0)
	f.before, f.after = all[:place:place], all[place:]
}

// wordStart returns the index at which the word before the cursor starts.
func (f *field) wordStart() int {
	withoutWord := strings.TrimRightFunc(strings.TrimRightFunc(string(f.before), unicode.IsSpace), func(r rune) bool { return !unicode.IsSpace(r) })
	return len([]rune(withoutWord))
}

// edit takes a key or a paste, and reports whether that changed the text.
func (f *field) edit(msg tea.Msg) bool {
	old := f.value()
	switch msg := msg.(type) {
	case tea.PasteMsg:
		lines := strings.FieldsFunc(msg.Content, func(r rune) bool { return r == '\r' || r == '\n' })
		f.before = append(f.before, []rune(strings.Join(lines, " "))...)
	case tea.KeyPressMsg:
		f.press(msg)
	}
	return f.value() != old
}

func (f *field) press(key tea.KeyPressMsg) {
	switch key.String() {
	case "left", "ctrl+b":
		f.moveTo(len(f.before) - 1)
	case "right", "ctrl+f":
		f.moveTo(len(f.before) + 1)
	case "alt+b", "alt+left", "ctrl+left":
		f.moveTo(f.wordStart())
	case "home", "ctrl+a":
		f.moveTo(0)
	case "end", "ctrl+e":
		f.set(f.value())
	case "backspace", "ctrl+h":
		f.before = f.before[:max(len(f.before)-1, 0)]
	case "delete", "ctrl+d":
		f.after = f.after[min(len(f.after), 1):]
	case "ctrl+w", "alt+backspace":
		f.before = f.before[:f.wordStart()]
	case "ctrl+u":
		f.before = nil
	case "ctrl+k":
		f.after = nil
	default:
		f.before = append(f.before, []rune(key.Text)...)
	}
}

// draw shows the part of the text around the cursor.
func (f *field) draw(t theme, width int) string {
	shown := func(part []rune) string {
		if f.secret {
			return strings.Repeat("*", len(part))
		}
		return printable(string(part))
	}
	if f.value() == "" {
		return t.paint(toneSelected, " ") + t.paint(api.ToneDim, printable(f.example))
	}
	before, under, after := shown(f.before), " ", ""
	if len(f.after) > 0 {
		under, after = shown(f.after[:1]), shown(f.after[1:])
	}
	if extra := ansi.StringWidth(before+under) - width; extra > 0 {
		before = ansi.TruncateLeft(before, extra+1, "…")
	}
	return before + t.paint(toneSelected, under) + after
}
