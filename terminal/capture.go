package terminal

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"thole/internal/api"
	"thole/internal/secret"
)

// Capture answers [api.PaneCapture], with everything that the program has printed so far.
func (ps *Panes) Capture(ctx context.Context, params api.CaptureParams) (string, error) {
	if err := params.Validate(); err != nil {
		return "", err
	}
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

// A watch is a wait for something to hold. It is tried at every change, so it misses nothing brief.
type watch struct {
	holds func() bool
	held  chan struct{}
}

// wakeLocked tries the watches.
func (p *pane) wakeLocked() {
	for w := range p.watches {
		if w.holds() {
			close(w.held)
			delete(p.watches, w)
		}
	}
}

// await returns once holds, which is called with the pane's lock, is true. It fails if the pane ends first.
func (p *pane) await(ctx context.Context, holds func() bool) error {
	w := &watch{holds: holds, held: make(chan struct{})}
	p.drain()
	p.mu.Lock()
	p.watches[w] = struct{}{}
	p.wakeLocked()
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

// WaitFor answers [api.PaneWait].
func (ps *Panes) WaitFor(ctx context.Context, params api.WaitParams) (api.Pane, error) {
	if err := params.Validate(); err != nil {
		return api.Pane{}, err
	}
	p, err := ps.find(params.Pane)
	if err != nil {
		return api.Pane{}, err
	}
	holds := func() bool { return p.stateLocked() == params.For }
	if params.For == api.PaneAtRest {
		holds = func() bool { return !p.busy || p.info.ExitCode != nil }
	} else if params.Text != "" {
		pattern, err := regexp.Compile("(?m)" + params.Text)
		if err != nil {
			return api.Pane{}, fmt.Errorf("reading the pattern: %w", err)
		}
		err = p.awaitText(ctx, pattern)
		return p.describe().Pane, err
	}
	err = p.await(ctx, holds)
	return p.describe().Pane, err
}

// awaitText returns once the pane shows the pattern. For an agent only the masked text counts.
func (p *pane) awaitText(ctx context.Context, pattern *regexp.Regexp) error {
	for masker := secret.From(ctx); ; {
		err := p.await(ctx, p.shows(pattern, masker))
		// What matched may be a value that was added to a file during the wait.
		latest := secret.From(ctx)
		if err != nil || latest == masker {
			return err
		}
		masker = latest
	}
}

// shows searches all that capture could give, and from then on only the lines that can have changed.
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
