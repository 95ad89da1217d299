package terminal

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"thole/internal/api"
	"thole/internal/order"
	"thole/internal/secret"
)

// Capture answers [api.PaneCapture] with everything printed so far. The dispatcher has validated params.
func (ps *Panes) Capture(ctx context.Context, params api.CaptureParams) (string, error) {
	p, err := ps.find(params.Pane)
	if err != nil {
		return "", err
	}
	captured := p.capture(params)
	return secret.From(ctx).Part(captured, true, true), nil
}

func (p *pane) capture(params api.CaptureParams) string {
	p.drain()
	buf := p.ps.buffers.Get().(*buffer)
	defer p.ps.buffers.Put(buf)
	p.mu.Lock()
	defer p.mu.Unlock()
	if params.Screen {
		buf.scratch = p.term.AppendScreen(buf.scratch[:0], params.Color)
	} else {
		buf.scratch = p.term.AppendLines(buf.scratch[:0], cmp.Or(params.Lines, api.DefaultCaptureLines), params.Color)
	}
	return string(buf.scratch)
}

// A watch waits for a condition. The condition is checked at every change, so a brief match is not missed.
type watch struct {
	holds func() bool
	held  chan struct{}
}

// checkWatchesLocked ends the watches whose condition is true.
func (p *pane) checkWatchesLocked() {
	for w := range p.watches {
		if w.holds() {
			close(w.held)
			delete(p.watches, w)
		}
	}
}

// await waits until holds returns true, and fails if the pane ends first. holds runs with p.mu held.
func (p *pane) await(ctx context.Context, holds func() bool) error {
	w := &watch{holds: holds, held: make(chan struct{})}
	p.drain()
	p.mu.Lock()
	p.watches[w] = struct{}{}
	p.checkWatchesLocked()
	p.mu.Unlock()
	var err error
	select {
	case <-w.held:
	case <-p.done:
		err = p.endedError()
	case <-ctx.Done():
		err = ctx.Err()
	case <-p.ps.ctx.Done():
		err = p.ps.ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, waiting := p.watches[w]; !waiting {
		return nil
	}
	delete(p.watches, w)
	return err
}

// WaitFor answers [api.PaneWait]. The dispatcher has validated params.
func (ps *Panes) WaitFor(ctx context.Context, params api.WaitParams) (api.Pane, error) {
	p, err := ps.find(params.Pane)
	if err != nil {
		return api.Pane{}, err
	}
	order.Leave(ctx)
	switch {
	case params.For == api.PaneAtRest:
		err = p.await(ctx, func() bool { return !p.busy || p.info.ExitCode != nil })
	case params.Text != "":
		err = p.awaitText(ctx, params.Text)
	default:
		err = p.await(ctx, func() bool { return p.stateLocked() == params.For })
	}
	return p.describe().Pane, err
}

// AwaitAnswer waits until the pane asks no question, the pane has gone, or ctx ends.
func (ps *Panes) AwaitAnswer(ctx context.Context, id api.PaneID) {
	p, err := ps.find(id)
	if err == nil {
		_ = p.await(ctx, func() bool { return !p.Asking }) // The caller treats all three outcomes alike.
	}
}

// awaitText waits until the pane's text matches the pattern. For an agent, secrets are masked before matching.
func (p *pane) awaitText(ctx context.Context, expression string) error {
	pattern, err := regexp.Compile("(?m)" + expression)
	if err != nil {
		return fmt.Errorf("reading the pattern: %w", err)
	}
	for masker := secret.From(ctx); ; {
		err := p.await(ctx, p.shows(pattern, masker))
		// The match may be a secret that was added to a file during the wait, so check again with the
		// new masker.
		latest := secret.From(ctx)
		if err != nil || latest == masker {
			return err
		}
		masker = latest
	}
}

// shows returns a condition that matches the pattern against the pane. Its first call searches all the
// scrollback, and later calls search only the lines that can have changed.
func (p *pane) shows(pattern *regexp.Regexp, masker *secret.Masker) func() bool {
	var text []byte
	searched := -api.MaxCaptureLines
	return func() bool {
		lines := min(p.newlines-searched+2*p.info.Rows, api.MaxCaptureLines)
		text, searched = p.term.AppendLines(text[:0], lines, false), p.newlines
		if masker != nil {
			return pattern.MatchString(masker.Part(string(text), true, true))
		}
		return pattern.Match(text)
	}
}
