package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"strings"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	forever = time.Duration(math.MaxInt64)
	// followPause is the pause between outlines of a page that keeps changing. followInterval is the
	// longest wait in milliseconds for a mutation, since some changes cause none in the top document.
	followPause    = 100 * time.Millisecond
	followInterval = 2000
)

// stateLocked returns the state that a browser pane shows when t, which may be nil, is the current tab. sum is a
// checksum of the content.
func (p *profile) stateLocked(t *tab, sum uint32) (s api.PageState) {
	for _, each := range p.tabs {
		page := each.labelledPageLocked()
		s.Tabs = append(s.Tabs, api.PageTab{ID: each.id, Title: text.Line(text.Shorten(cmp.Or(page.Title, page.URL), 100)), Current: each == t})
	}
	if t == nil {
		s.Failure = p.b.failure
	} else {
		if q := t.user.question; q != nil {
			s.Question = &api.PageQuestion{ID: q.ID, Kind: q.Kind, Title: q.Title}
		}
		page := t.labelledPageLocked()
		s.URL, s.Title = page.URL, text.Line(page.Title)
		if d := t.dialog; d != nil {
			s.Dialog = &api.PageDialog{Type: string(d.Type), Message: text.Lines(text.Shorten(d.Message, 2000)), Default: text.Shorten(d.DefaultPrompt, 2000)}
		}
	}
	data, _ := json.Marshal(s) // It is made of strings.
	s.Version = max(crc32.Update(sum, crc32.IEEETable, data), 1)
	return s
}

// paneOf returns the caller's profile. For a pane that has just opened, it first restores the last page.
func (b *Browser) paneOf(ctx context.Context, call api.Call, after uint32) *profile {
	p := b.profileOf(call.Session)
	if after == 0 && b.Page(p.id) == nil {
		_, _ = b.use(ctx, call, needTab, func(*turn) error { return nil }) // The pane shows the outcome.
	}
	return p
}

// Frame waits until the page's newest image differs from the one that the caller has, and answers with it.
// Images are made only while someone is asking for them, and a slow caller skips images.
func (b *Browser) Frame(ctx context.Context, call api.Call, params api.FollowParams) (frame api.PageFrame, _ error) {
	p := b.paneOf(ctx, call, params.After)
	for ctx.Err() == nil {
		var t *tab
		cast := &screencast{}
		b.locked(func() {
			t = p.front
			if t != nil {
				cast = &t.cast
				t.startCastLocked()
			}
			cast.viewers++
		})
		// A page that is blocked or hung draws nothing.
		b.await(ctx, linger, func() bool { return t == nil || cast.image != nil || t.dialog != nil })
		moved := false
		b.await(ctx, forever, func() bool {
			frame = api.PageFrame{PageState: p.stateLocked(t, cast.sum), Image: cast.image, Width: cast.width, Height: cast.height}
			moved = p.front != t
			return moved || frame.Version != params.After
		})
		b.locked(func() { cast.viewers-- })
		if !moved {
			break
		}
	}
	return frame, ctx.Err()
}

// peek reads a tab without taking a turn on it, so that the user never waits for an agent. It fails
// with errChanged if the tab's state changes or another tab comes to the front.
func (b *Browser) peek(ctx context.Context, tab *tab, op func(*turn) error) error {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	t := &turn{tab: tab, b: b, caller: &callerState{}, ctx: ctx}
	var before uint32
	if err := read(b, func() error {
		before, t.awaitedLoad = tab.profile.stateLocked(tab, 0).Version, tab.loads
		return t.checkNeedLocked(needInput)
	}); err != nil {
		return err
	}
	watcher.Go(func() {
		b.await(ctx, forever, func() bool { return tab.profile.front != tab || tab.profile.stateLocked(tab, 0).Version != before })
		stop(errChanged)
	})
	return op(t)
}

// Follow waits until the page's outline differs from the one that the caller has, and answers with all of it.
func (b *Browser) Follow(ctx context.Context, call api.Call, params api.FollowParams) (page api.PageOutline, _ error) {
	p := b.paneOf(ctx, call, params.After)
	for ctx.Err() == nil {
		front := read(b, func() *tab { return p.front })
		err := errNoPage
		if front != nil {
			err = b.peek(ctx, front, func(t *turn) (err error) {
				page, err = t.changedOutline(params.After)
				return err
			})
		}
		if err == nil {
			return page, nil
		}
		if errors.Is(err, errChanged) {
			continue
		}
		// There is nothing to read until the tab's state changes.
		page = api.PageOutline{PageState: read(b, func() api.PageState { return p.stateLocked(p.front, 0) }), Lines: []string{}}
		if page.Version != params.After {
			break
		}
		b.await(ctx, followInterval*time.Millisecond, func() bool { return p.stateLocked(p.front, 0).Version != params.After })
	}
	return page, ctx.Err()
}

func (t *turn) changedOutline(after uint32) (api.PageOutline, error) {
	for {
		o, err := t.outline(element{}, "")
		if err != nil {
			return api.PageOutline{}, err
		}
		lines := make([]string, 0, len(o.lines))
		for _, line := range fit(o.lines, fullBudget) {
			lines = append(lines, text.Line(line))
		}
		// The final newline makes an empty page's checksum differ from that of an unreadable page.
		sum := crc32.ChecksumIEEE([]byte(strings.Join(lines, "\n") + "\n"))
		if state := read(t.b, func() api.PageState { return t.profile.stateLocked(t.tab, sum) }); state.Version != after {
			return api.PageOutline{PageState: state, Lines: lines}, nil
		}
		_ = t.callTop(t.ctx, nil, "mutation", followInterval) // A navigation also ends this wait.
		select {
		case <-time.After(followPause):
		case <-t.ctx.Done():
		}
	}
}

// Pick gives a ref to the element at a point, and describes the element for an agent.
func (b *Browser) Pick(ctx context.Context, call api.Call, params api.PickParams) (picked api.Picked, _ error) {
	p := b.profileOf(call.Session)
	front := read(b, func() *tab { return p.front })
	if front == nil {
		return picked, errors.New("no page is open; enter an address first")
	}
	b.locked(front.userIsHereLocked)
	ctx, cancel := context.WithTimeoutCause(ctx, scriptLimit, errors.New("the page does not respond; reload it"))
	defer cancel()
	err := b.peek(ctx, front, func(t *turn) error {
		// An outline finds the frames and the closed shadow roots.
		o, err := t.outline(element{}, "")
		if err != nil {
			return err
		}
		w, at := o.worlds[0], point{params.X, params.Y}
		for w != nil {
			var got struct {
				Ref    int
				Text   string
				Inside point
			}
			if err := w.callNumbering(ctx, &got, "pick", at); err != nil {
				return err
			}
			picked = api.Picked{
				Ref:  fmt.Sprint("e", got.Ref),
				Text: text.Line(fmt.Sprintf("the element %s in the browser, on %s", got.Text, read(b, t.pageLocked).URL)),
			}
			owner := element{w, got.Ref}
			w, at = nil, got.Inside
			for _, inner := range o.worlds {
				if inner.owner == owner {
					w = inner
				}
			}
		}
		return nil
	})
	return picked, err
}
