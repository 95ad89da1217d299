// Package desktop shows notifications on the user's desktop.
package desktop

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"thole/internal/text"
)

const (
	limit    = 5 * time.Second
	maxTitle = 120
	maxBody  = 400
)

// A Notifier shows notifications without making anyone wait for the desktop.
type Notifier struct {
	Log *slog.Logger
	// Also, if set, gets a copy of each notification, for a user who sits at another machine.
	Also  func(title, body string)
	tasks sync.WaitGroup
}

// Notify shows title and body as plain text. If there is no desktop, it logs the failure.
func (n *Notifier) Notify(title, body string) {
	n.NotifyHere(title, body)
	if n.Also != nil {
		n.Also(text.Shorten(title, maxTitle), text.Shorten(body, maxBody))
	}
}

// NotifyHere is [Notifier.Notify] for this machine's desktop alone.
func (n *Notifier) NotifyHere(title, body string) {
	title, body = text.Shorten(text.Line(title), maxTitle), text.Shorten(text.Line(body), maxBody)
	n.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), limit)
		defer cancel()
		if err := show(ctx, title, body); err != nil {
			n.Log.Info("no desktop notification was shown", "error", err)
		}
	})
}

// Close waits for the notifications that are on their way.
func (n *Notifier) Close() error {
	n.tasks.Wait()
	return nil
}
