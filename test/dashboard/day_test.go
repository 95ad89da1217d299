// Package dashboard uses `thole dashboard` as a user does, in tmux, with scripted agents.
package dashboard

import (
	"fmt"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/demo/shop"
	"thole/test/harness"
	"thole/test/tmux"
)

const (
	detachKey = `C-\`
	// listKeys ends the last line while a list takes keys.
	listKeys = "? keys"
)

// answer waits for a dialog to take keys, and then types the text and Enter.
func answer(term *tmux.Terminal, title, text string) {
	term.Until("the dialog "+title, func() bool {
		screen := term.Screen()
		return strings.Contains(screen, title) && (strings.Contains(screen, "enter choose") || strings.Contains(screen, "enter accept"))
	})
	term.Type(text + "\r")
}

// choose selects the row that the words match, and clears the filter.
func choose(term *tmux.Terminal, words string) {
	term.Await(listKeys)
	term.Type("/" + words)
	last := words[strings.LastIndex(words, " ")+1:]
	term.Until("a row that matches "+words, func() bool { // The row may not have arrived yet.
		before, after, typed := strings.Cut(term.Screen(), "/ "+words)
		return typed && strings.Contains(strings.ToLower(before+after), strings.ToLower(last))
	})
	term.Keys("Escape")
	term.Await(listKeys)
}

// enter goes into the selected pane.
func enter(term *tmux.Terminal, shown string) {
	term.Keys("Enter")
	term.Until("the pane to fill the screen with "+shown, func() bool {
		screen := term.Screen()
		return !strings.Contains(screen, "────") && strings.Contains(screen, shown)
	})
}

func leave(term *tmux.Terminal) {
	term.Keys(detachKey)
	term.Await(listKeys)
}

func show(term *tmux.Terminal, format string) string {
	return strings.TrimSpace(term.Tmux("display-message", "-p", format))
}

func paneOf(h *harness.Home, session string) string {
	return fmt.Sprint(harness.MustCall(h, api.PaneOfSession, api.Target{Session: session}).ID)
}

func TestADayWithoutAnEditor(t *testing.T) {
	t.Parallel()
	project := shop.New(t)
	term := shop.Dashboard(project, 80, 24)

	for i, name := range []string{"fix-cart", "search", "docs"} {
		term.Type("c")
		answer(term, "Name of the new session", name)
		answer(term, "Agent to start in it", "Claude")
		if i > 0 {
			answer(term, "Branch to start", "main")
		}
		answer(term, "First prompt", map[string]string{"search": "Add a search box."}[name])
		term.Await("Made " + name)
		term.Await("● Ready.")
		term.Await(listKeys)
	}

	choose(term, "search claude")
	enter(term, "Indexed")
	if show(term, "#{window_bell_flag}") != "0" {
		t.Fatalf("the bell rang before any agent called")
	}
	project.Thole("send", paneOf(project, "fix-cart"), "Fix the total.")
	term.Until("the bell, and a title that names the caller", func() bool {
		return show(term, "#{window_bell_flag}") == "1" && strings.Contains(show(term, "#{pane_title}"), "fix-cart")
	})
	harness.Lacks(t, term.Screen(), "fix-cart")

	leave(term)
	term.Await("1 needs you")
	term.Type("a")
	harness.Contains(t, term.Await("y approve"), "asks to edit", "+    sum = sum + item.price * item.quantity")
	term.Type("y")
	term.Await("Approved")
	choose(term, "fix-cart claude")
	term.Await("● The total is fixed.")

	term.Type("d")
	term.Await("changes of fix-cart")
	harness.Contains(t, term.Await("+    sum = sum + item.price * item."), "-    sum = sum + item.price")
	term.Type("L")
	answer(term, "Land fix-cart in main?", "")
	answer(term, "Message for the uncommitted work", "Count the quantity")
	term.Await("Landed")
	harness.Contains(t, project.Git("log", "-1", "--patch", "main"), "Count the quantity", "+    sum = sum + item.price * item.quantity")
	term.Await("Closed")

	// One restart comes while the dashboard is on the screen, and one while a pane is.
	project.Thole("daemon", "restart")
	project.Thole("send", paneOf(project, "docs"), "Write a README.")
	term.Await("1 needs you")
	term.Await(listKeys)
	term.Type("n")
	term.AwaitGone("────")
	term.Await("● The README is written.")
	project.Thole("daemon", "restart")
	term.Type("Thank you.\r")
	term.Await("● I only follow a script.")
	leave(term)
	choose(term, "search claude")
	term.Await("◐ Indexed")
}
