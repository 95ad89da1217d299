package browser

import (
	"context"
	"fmt"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

const (
	// maxSide is the longest side in pixels that models accept in a conversation with many images.
	maxSide = 2000
	// minScale is the smallest scale at which text stays legible. A larger page is cropped instead.
	minScale = 0.5
	quality  = 80

	minViewport = 100
	maxViewport = 4000
)

type rect struct{ X, Y, Width, Height float64 }

// A layout is the top document's size and the part of it that is in view.
type layout struct {
	View, Page rect
	// Density is the number of device pixels to a CSS pixel.
	Density float64
}

// reveal scrolls to an element and returns its box in the tab's viewport.
func (t *turn) reveal(ref string) (box rect, err error) {
	el, err := t.resolve(ref)
	if err != nil {
		return box, err
	}
	err = el.call(t.ctx, &box, "reveal", el.ref)
	for frame := el.owner; err == nil && frame.world != nil; frame = frame.owner {
		err = frame.call(t.ctx, &box, "outOfFrame", frame.ref, point{box.X, box.Y})
	}
	return box, err
}

// Screenshot answers with an image of the viewport, of the whole page or of one element.
func (b *Browser) Screenshot(ctx context.Context, call api.Call, p api.ScreenshotParams) (api.Content, error) {
	return b.use(ctx, call, needPage, func(t *turn) error {
		var box rect
		var v layout
		var err error
		if p.Ref != "" {
			if box, err = t.reveal(p.Ref); err != nil {
				return err
			}
		}
		if err := t.callTop(t.ctx, &v, "viewport"); err != nil {
			return err
		}
		area := v.View
		if p.Ref != "" {
			area = rect{box.X + v.View.X, box.Y + v.View.Y, max(box.Width, 1), max(box.Height, 1)}
		} else if p.FullPage {
			area = v.Page
		}
		if err := t.capture(area, v); err != nil || !p.Share {
			return err
		}
		file, err := createNew(read(b, func() string { return t.profile.files }), "screenshot.jpg", t.jpeg)
		if err == nil {
			err = b.opts.Share(t.ctx, call, file)
		}
		if err != nil {
			return fmt.Errorf("sharing the screenshot: %w", err)
		}
		t.note("Shared with the user as %s", file)
		return nil
	})
}

// capture takes an image of an area of the page and adds it to the answer.
func (t *turn) capture(area rect, v layout) error {
	scale := max(min(1, maxSide/max(area.Width, area.Height)), minScale)
	clip := proto.PageViewport{
		X: area.X, Y: area.Y, Width: min(area.Width, maxSide/scale), Height: min(area.Height, maxSide/scale), Scale: scale / v.Density,
	}
	shot := proto.PageCaptureScreenshot{Format: proto.PageCaptureScreenshotFormatJpeg, Quality: new(quality), OptimizeForSpeed: true}
	if area != v.View || clip.Scale != 1 {
		shot.Clip = &clip
		shot.CaptureBeyondViewport = area.X < v.View.X || area.Y < v.View.Y ||
			area.X+area.Width > v.View.X+v.View.Width || area.Y+area.Height > v.View.Y+v.View.Height
	}
	got, err := shot.Call(t.client())
	if shot.CaptureBeyondViewport && read(t.b, func() bool { return t.profile.emulation.device != "" }) {
		t.process.Post(t.session, touchScreen(false), touchScreen(true)) // Such a screenshot resets touch emulation, so turn it on again.
	}
	if err != nil {
		return fmt.Errorf("taking the screenshot: %w", err)
	}
	t.jpeg = got.Data
	t.note("Screenshot, %.0fx%.0f.", clip.Width*scale, clip.Height*scale)
	if clip.Width < area.Width || clip.Height < area.Height {
		t.note("It is capped to the first %.0fx%.0f of %.0fx%.0f px, at half size; for the rest use browser_scroll or a ref.",
			clip.Width, clip.Height, area.Width, area.Height)
	} else if scale < 1 {
		t.note("It is scaled to %.0f%%.", scale*100)
	}
	return nil
}

// Resize sets the size of the tab's viewport.
func (b *Browser) Resize(ctx context.Context, call api.Call, p api.ViewportParams) (api.Content, error) {
	if min(p.Width, p.Height) < minViewport || max(p.Width, p.Height) > maxViewport {
		return api.Content{}, api.Errorf(api.CodeUsage, "width and height must be from %d to %d", minViewport, maxViewport)
	}
	return b.act(ctx, call, func(t *turn) error {
		if err := read(b, func() emulation { return t.profile.emulation }).viewport(p.Width, p.Height).Call(t.client()); err != nil {
			return err
		}
		t.note("The viewport is %dx%d.", p.Width, p.Height)
		return nil
	})
}
