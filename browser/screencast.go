package browser

import (
	"context"
	"hash/crc32"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

const (
	// linger keeps the screencast running from one request for a frame to the next.
	linger = time.Second
	// stillAfter is how long a page has to draw nothing to count as still.
	stillAfter = 250 * time.Millisecond
)

// A screencast is a tab's latest image, kept for as long as someone asks for it.
type screencast struct {
	running bool
	// viewers counts the waiting requests. frames counts the images received.
	viewers, frames int
	image           []byte
	sum             uint32
	width, height   int
}

func (t *tab) startCastLocked() {
	b, c := t.profile.b, &t.cast
	if c.running || b.ctx.Err() != nil {
		return
	}
	c.running = true
	ctx, stop := context.WithCancel(b.ctx)
	b.work.Go(func() {
		defer stop()
		for watched := true; watched && ctx.Err() == nil; {
			b.await(ctx, forever, func() bool { return c.viewers == 0 })
			watched = b.await(ctx, linger, func() bool { return c.viewers > 0 })
		}
	})
	b.work.Go(func() {
		t.runScreencast(ctx)
		b.locked(func() {
			c.running = false
			if c.viewers > 0 {
				t.startCastLocked()
			} else {
				c.image, c.sum = nil, 0
			}
		})
	})
}

// runScreencast has Chromium send frames until ctx ends. Chromium refuses to start while a navigation
// commits, and on a busy machine it can lose frames, including the last of a burst. Each start produces
// a fresh frame, so the screencast is restarted if no frame arrives, and whenever the page becomes
// still.
func (t *tab) runScreencast(ctx context.Context) {
	b := t.profile.b
	frames := func() int { return read(b, func() int { return t.cast.frames }) }
	frameAfter := func(seen int, limit time.Duration) bool {
		return b.await(ctx, limit, func() bool { return t.cast.frames > seen }) && ctx.Err() == nil
	}
	for wait := stillAfter; ctx.Err() == nil; {
		before := frames()
		err := proto.PageStartScreencast{Format: proto.PageStartScreencastFormatJpeg, Quality: new(quality)}.Call(t.process.On(ctx, t.session))
		// If the start was refused, any frame that arrives is a late one from the previous screencast.
		wait *= 2
		if frameAfter(before, wait) && err == nil {
			wait = stillAfter
			for moving := frameAfter(before+1, forever); moving; {
				moving = frameAfter(frames(), stillAfter)
			}
		}
		t.process.Post(t.session, proto.PageStopScreencast{})
	}
}

func (t *tab) storeFrameLocked(e *proto.PageScreencastFrame) {
	if c := &t.cast; c.running && e.Metadata != nil {
		c.frames++
		c.image, c.sum, c.width, c.height = e.Data, crc32.ChecksumIEEE(e.Data), int(e.Metadata.DeviceWidth), int(e.Metadata.DeviceHeight)
	}
}
