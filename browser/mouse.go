package browser

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

const (
	// dragSteps is how many moves a drag makes, since pages start a drag only after the mouse has moved some way.
	dragSteps = 6
	// routeLimit is how long the mouse may take to reach a frame that has just been scrolled to.
	routeLimit = 5 * time.Second
)

// A point is in CSS pixels from the top left corner of a viewport.
type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// aim returns a point in the tab's viewport at which the mouse hits the element. button is the button
// that will be pressed there, if any.
func (t *turn) aim(ref, button string) (el element, at point, err error) {
	if el, err = t.resolve(ref); err != nil {
		return el, at, err
	}
	err = el.call(t.ctx, &at, "aim", el.ref, button)
	inner := at
	for frame := el.owner; err == nil && frame.world != nil; frame = frame.owner {
		err = frame.call(t.ctx, &at, "aimThrough", frame.ref, at)
	}
	// A busy Chromium may route input by an outdated layout, so repeat the move until the frame sees the mouse.
	for hovered, end := el.owner.world == nil, time.Now().Add(routeLimit); err == nil && !hovered && time.Now().Before(end); {
		err = moveTo(at, "").Call(t.client())
		if err == nil {
			err = el.call(t.ctx, &hovered, "hovered", inner)
		}
	}
	if errors.Is(err, errDialog) {
		err = errBlocked
	}
	return el, at, err
}

func mouse(kind proto.InputDispatchMouseEventType, at point, button string, clicks int) proto.InputDispatchMouseEvent {
	return proto.InputDispatchMouseEvent{Type: kind, X: at.X, Y: at.Y, Button: proto.InputMouseButton(button), ClickCount: clicks}
}

func moveTo(at point, held string) proto.InputDispatchMouseEvent {
	return mouse(proto.InputDispatchMouseEventTypeMouseMoved, at, held, 0)
}

// click waits only for the reply to the release, because Chromium delays a move until the next frame or press.
func (t *turn) click(at point, button string, times int) error {
	t.process.Post(t.session, moveTo(at, ""))
	for n := 1; n <= times; n++ {
		t.process.Post(t.session, mouse(proto.InputDispatchMouseEventTypeMousePressed, at, button, n))
		if err := mouse(proto.InputDispatchMouseEventTypeMouseReleased, at, button, n).Call(t.client()); err != nil {
			return t.inputFailure(err)
		}
	}
	return nil
}

// inputFailure returns the real cause of an input error. The input may have closed the tab, and the
// error can arrive before the event that says so.
func (t *turn) inputFailure(err error) error {
	if t.b.await(t.ctx, startLimit, func() bool { return t.closed != nil }) || t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	return err
}

// Click clicks an element, once it is certain that the click will reach it.
func (b *Browser) Click(ctx context.Context, call api.Call, p api.ClickParams) (api.Content, error) {
	button := cmp.Or(p.Button, "left")
	if button != "left" && button != "right" && button != "middle" {
		return api.Content{}, api.Errorf(api.CodeUsage, "button must be left, right or middle")
	}
	return b.act(ctx, call, func(t *turn) error {
		_, at, err := t.aim(p.Ref, button)
		if err != nil {
			return err
		}
		if p.Double {
			return t.click(at, button, 2)
		}
		return t.click(at, button, 1)
	})
}

// Hover moves the mouse onto an element.
func (b *Browser) Hover(ctx context.Context, call api.Call, p api.HoverParams) (api.Content, error) {
	return b.act(ctx, call, func(t *turn) error {
		_, at, err := t.aim(p.Ref, "")
		if err != nil {
			return err
		}
		return moveTo(at, "").Call(t.client())
	})
}

// Scroll turns the wheel over an element or the middle of the page. Without a distance it brings the
// element into view, or goes down by most of a screen.
func (b *Browser) Scroll(ctx context.Context, call api.Call, p api.ScrollParams) (api.Content, error) {
	return b.act(ctx, call, func(t *turn) error {
		var v layout
		if err := t.callTop(t.ctx, &v, "viewport"); err != nil {
			return err
		}
		at, still := point{v.View.Width / 2, v.View.Height / 2}, p.DX == 0 && p.DY == 0
		var err error
		if p.Ref != "" && still {
			_, err = t.reveal(p.Ref)
			return err
		} else if p.Ref != "" {
			if _, at, err = t.aim(p.Ref, ""); err != nil {
				return err
			}
		} else if still {
			p.DY = v.View.Height * 0.8
		}
		wheel := mouse(proto.InputDispatchMouseEventTypeMouseWheel, at, "", 0)
		wheel.DeltaX, wheel.DeltaY = p.DX, p.DY
		// Chromium routes the wheel by the last drawn frame, and the scroll takes effect in the next one.
		for _, step := range []func() error{t.drawn, func() error { return wheel.Call(t.client()) }, t.drawn} {
			if err := step(); err != nil {
				return err
			}
		}
		if err := t.callTop(t.ctx, &v, "viewport"); err != nil {
			return err
		}
		if p.Ref == "" {
			t.note("The view spans %.0f-%.0f of the page's %.0f px.", v.View.Y, v.View.Y+v.View.Height, v.Page.Height)
		}
		return nil
	})
}

func (t *turn) drawn() error { return t.callTop(t.ctx, nil, "drawn") }

// Drag drags one element onto another, for pages that follow the mouse and for those that use drag events.
func (b *Browser) Drag(ctx context.Context, call api.Call, p api.DragParams) (api.Content, error) {
	return b.act(ctx, call, func(t *turn) error {
		// Check the destination before the drag starts.
		if _, _, err := t.aim(p.To, ""); err != nil {
			return err
		}
		_, from, err := t.aim(p.From, "left")
		if err != nil {
			return err
		}
		b.locked(func() { t.dragged = nil })
		t.process.Post(t.session, proto.InputSetInterceptDrags{Enabled: true})
		defer t.process.Post(t.session, proto.InputSetInterceptDrags{})
		t.process.Post(t.session, moveTo(from, ""), mouse(proto.InputDispatchMouseEventTypeMousePressed, from, "left", 1))
		to, err := t.carry(from, p.To)
		if data := read(b, func() *proto.InputDragData { return t.dragged }); data != nil {
			// A page may drag its own data, but never the user's files.
			data.Files = nil
			kinds := []proto.InputDispatchDragEventType{"dragEnter", "dragOver", "drop"}
			if err != nil {
				kinds = []proto.InputDispatchDragEventType{"dragCancel"}
			}
			for _, kind := range kinds {
				err = cmp.Or(err, proto.InputDispatchDragEvent{Type: kind, X: to.X, Y: to.Y, Data: data}.Call(t.client()))
			}
		}
		return cmp.Or(err, mouse(proto.InputDispatchMouseEventTypeMouseReleased, to, "left", 1).Call(t.client()))
	})
}

// carry moves the mouse onto an element with the button held, and returns the final point.
func (t *turn) carry(from point, ref string) (point, error) {
	// Start the drag before scrolling to its destination.
	if err := moveTo(point{from.X + 6, from.Y + 6}, "left").Call(t.client()); err != nil {
		return from, err
	}
	box, err := t.reveal(ref)
	if err != nil {
		return from, err
	}
	to := point{box.X + box.Width/2, box.Y + box.Height/2}
	for step := 1.0; step <= dragSteps; step++ {
		at := point{from.X + (to.X-from.X)*step/dragSteps, from.Y + (to.Y-from.Y)*step/dragSteps}
		if err := moveTo(at, "left").Call(t.client()); err != nil {
			return at, err
		}
	}
	return to, t.drawn()
}
