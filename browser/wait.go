package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/order"
	"thole/internal/secret"
)

const (
	defaultWait = 10
	// recheckInterval is the longest time in milliseconds between two checks of a page without mutations.
	recheckInterval = 250
)

// WaitFor waits until the page meets every condition, and answers with what has changed.
func (b *Browser) WaitFor(ctx context.Context, call api.Call, p api.WaitForParams) (api.Content, error) {
	if err := p.Validate(); err != nil {
		return api.Content{}, err
	}
	seconds := cmp.Or(p.TimeoutSeconds, defaultWait)
	return b.use(ctx, call, needPage, func(t *turn) error {
		deadline := time.Now().Add(time.Duration(seconds * float64(time.Second)))
		for {
			unmet, err := t.unmet(p)
			if errors.Is(err, errChanged) {
				unmet = "the page keeps changing"
			} else if err != nil {
				return err
			}
			if unmet == "" {
				if step := api.StepOf(t.ctx); !step.Followed && !step.Quiet {
					t.note("The wait is over.")
				}
				return t.showChanges()
			}
			if time.Now().After(deadline) {
				return cmp.Or(t.showChangesNow(), fmt.Errorf("after %v s %s; look at the page, or wait again", seconds, unmet))
			}
			if !api.StepOf(ctx).Followed {
				order.Leave(ctx) // A later call may be what the page waits for.
			}
			_ = t.callTop(t.ctx, nil, "mutation", recheckInterval) // A navigation also ends this wait.
			if err := t.yield(); err != nil {
				return err
			}
		}
	})
}

// unmet describes the first condition that does not hold. It returns "" if all hold.
func (t *turn) unmet(p api.WaitForParams) (string, error) {
	o, err := t.outline(element{}, "")
	if err != nil {
		return "", err
	}
	if !strings.Contains(secret.From(t.ctx).Shortened(read(t.b, t.pageLocked).URL), p.URL) {
		return "the address does not hold " + quoted(p.URL, 100), nil
	}
	// The outline splits a sentence into lines at each link, so compare without whitespace.
	bare := func(s string) string { return strings.ToLower(strings.Join(strings.Fields(s), "")) }
	var all strings.Builder
	for _, line := range o.lines {
		_, words := splitQuoted(line)
		all.WriteString(bare(words))
	}
	if !strings.Contains(all.String(), bare(p.Text)) {
		return "the page does not show " + quoted(p.Text, 100), nil
	}
	if gone := bare(p.TextGone); gone != "" && strings.Contains(all.String(), gone) {
		return "the page still shows " + quoted(p.TextGone, 100), nil
	}
	if p.Selector == "" {
		return "", nil
	}
	for _, w := range o.worlds {
		var shows bool
		if err := w.call(t.ctx, &shows, "shows", p.Selector); err != nil || shows {
			return "", err
		}
	}
	return "nothing visible matches " + quoted(p.Selector, 100), nil
}
