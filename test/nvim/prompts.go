package nvim

import (
	"fmt"
	"regexp"
	"strings"
)

// Choose picks the first entry that begins with label from Neovim's own vim.ui.select list.
func (e *Editor) Choose(label string) {
	e.t.Helper()
	entry := regexp.MustCompile(`(?m)^(\d+): ` + regexp.QuoteMeta(label))
	var number string
	paged := false
	e.Until(fmt.Sprintf("the choice %q", label), func() bool {
		screen := e.Screen()
		more, asking := strings.Contains(screen, "-- More --"), strings.Contains(screen, "Type number")
		list := screen[max(strings.LastIndex(screen, "\n1: "), 0):]
		if found := entry.FindStringSubmatch(list); found != nil && (more || asking) && number == "" {
			number = found[1]
		}
		if more && !paged {
			paged = true
			e.Type("G")
		}
		return asking && number != ""
	})
	e.Type(number + "\r")
}

// Answer waits for a prompt of vim.ui.input, and replaces what it proposes with text.
func (e *Editor) Answer(prompt, text string) {
	e.t.Helper()
	e.Until(fmt.Sprintf("the prompt %q", prompt), func() bool { return strings.Contains(e.Screen(), "\n"+prompt) })
	e.Type("\x15" + text + "\r")
}

// Palette runs a command of the plugin's palette, such as "Approve permission".
func (e *Editor) Palette(title string) {
	e.t.Helper()
	e.Command("Thole")
	e.Choose(title)
}
