package dashboard

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/term"
)

// followResizes reports each change of the terminal's size until ctx ends. Bubble Tea reads the size before it listens
// for changes, so it would miss those that come while it starts.
func followResizes(ctx context.Context, program *tea.Program) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		defer signal.Stop(resized)
		for {
			select {
			case <-resized:
				program.Send(tea.RequestWindowSize())
			case <-ctx.Done():
				return
			}
		}
	}()
}

// withPresentSize puts the terminal's present size in a report of its size. Bubble Tea sends each report from its own
// goroutine, so an outdated one can arrive last.
func withPresentSize(_ tea.Model, msg tea.Msg) tea.Msg {
	if _, isSize := msg.(tea.WindowSizeMsg); isSize {
		if width, height, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 && height > 0 {
			return tea.WindowSizeMsg{Width: width, Height: height}
		}
	}
	return msg
}
