package terminal

import (
	"context"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/wake"
)

// previewPause is the least time between two screens of a preview.
const previewPause = 50 * time.Millisecond

// Preview answers [api.PanePreview]. A preview does not attach to the pane, so it changes neither the pane's
// size nor its state.
func (ps *Panes) Preview(ctx context.Context, call api.Call, target api.PaneTarget) (api.None, error) {
	p, err := ps.find(target.Pane)
	if err != nil {
		return api.None{}, err
	}
	if target.Pane == call.Pane { // Each screen would change the next.
		return api.None{}, call.Stream(api.PageChunk{Tail: "You are in this pane.\n"})
	}
	var changed wake.Signal
	w := &watch{holds: func() bool {
		changed.Notify()
		return false
	}}
	p.mu.Lock()
	p.watches[w] = struct{}{}
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.watches, w)
	}()

	for sent := ""; ; {
		ended := p.hasEnded()
		screen := strings.TrimRight(p.capture(api.CaptureParams{Screen: true, Color: true}), "\n") + "\n"
		if screen != sent {
			sent = screen
			err = call.Stream(api.PageChunk{Tail: screen})
		}
		if ended || err != nil {
			return api.None{}, err
		}
		time.Sleep(previewPause)
		select {
		case <-changed.Pending():
		case <-p.done:
		case <-ctx.Done():
			return api.None{}, ctx.Err()
		}
	}
}
