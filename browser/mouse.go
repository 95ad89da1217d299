package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

const (
	// dragSteps is how many moves a drag makes, since pages start a drag only after the mouse has moved some way.
	dragSteps = 6
	// dragStart is the length in pixels of a drag's first move.
	dragStart = 9
	// routeLimit is how long the mouse may take to reach a frame that has just been scrolled to.
	routeLimit = 5 * time.Second
)

// A point is in CSS pixels from the top left corner of a viewport.
type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// given returns the offset, or nil if the caller gave none. Thole then chooses the point in the element.
func given(o api.Offset) *api.Offset {
	if o == (api.Offset{}) {
		return nil
	}
	return &o
}

// A gesture is what the mouse is about to do on an element.
type gesture struct {
	// Button is the button that will be pressed, if any.
	Button string      `json:"button"`
	Clicks int         `json:"clicks"`
	Offset *api.Offset `json:"offset"`
}

// aim returns a point in the tab's viewport at which the mouse hits the element. button is the button
// that will be pressed there, if any.
func (t *turn) aim(ref, button string) (el element, at point, err error) {
	if el, err = t.resolve(ref); err != nil {
		return el, at, err
	}
	_, at, err = (&effects{turn: t}).aimAt(el, gesture{Button: button})
	return el, at, err
}

// aimAt returns the point for a gesture, in the element's document and in the tab's viewport.
func (e *effects) aimAt(el element, g gesture) (inner, at point, err error) {
	err = e.expecting(el.world, &inner, "aim", el.ref, g)
	at = inner
	for frame := el.owner; err == nil && frame.world != nil; frame = frame.owner {
		err = frame.call(e.ctx, &at, "aimThrough", frame.ref, at)
	}
	// A busy Chromium may route input by an outdated layout, so repeat the move until the frame sees the mouse.
	for hovered, end := el.owner.world == nil, time.Now().Add(routeLimit); err == nil && !hovered; {
		if time.Now().After(end) {
			return inner, at, fmt.Errorf("the mouse does not reach e%d in its frame; use the keyboard, or open the frame's address", el.ref)
		}
		err = moveTo(at, "").Call(e.client())
		if err == nil {
			err = el.call(e.ctx, &hovered, "hovered", inner)
		}
	}
	if errors.Is(err, errDialog) {
		err = errBlocked
	}
	return inner, at, err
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
	g := gesture{Button: button, Clicks: 1, Offset: given(p.Offset)}
	if p.Double {
		g.Clicks = 2
	}
	return b.actAt(ctx, call, p.Ref, g, func(t *turn, at point) error { return t.click(at, button, g.Clicks) })
}

// Hover moves the mouse onto an element.
func (b *Browser) Hover(ctx context.Context, call api.Call, p api.HoverParams) (api.Content, error) {
	return b.actAt(ctx, call, p.Ref, gesture{Offset: given(p.Offset)}, func(t *turn, at point) error {
		return moveTo(at, "").Call(t.client())
	})
}

// actAt runs an action at the point that a gesture needs on an element.
func (b *Browser) actAt(ctx context.Context, call api.Call, ref string, g gesture, action func(*turn, point) error) (api.Content, error) {
	return b.actExpecting(ctx, call, func(e *effects) error {
		el, err := e.resolve(ref)
		if err != nil {
			return err
		}
		_, at, err := e.aimAt(el, g)
		if err != nil {
			return err
		}
		return action(e.turn, at)
	})
}

// Scroll turns the wheel over an element or the middle of the page. Without a distance it brings the
// element into view, or goes down by most of a screen.
func (b *Browser) Scroll(ctx context.Context, call api.Call, p api.ScrollParams) (api.Content, error) {
	return b.actExpecting(ctx, call, func(e *effects) error {
		still := p.DX == 0 && p.DY == 0
		if p.Ref != "" && still {
			_, err := e.reveal(p.Ref)
			return err
		}
		var v layout
		if err := e.callTop(e.ctx, &v, "viewport"); err != nil {
			return err
		}
		if still {
			p.DY = v.View.Height * 0.8
		}
		w, inner, at, err := e.aimWheel(p.Ref, point{v.View.Width / 2, v.View.Height / 2})
		if err != nil {
			return err
		}
		wheel := mouse(proto.InputDispatchMouseEventTypeMouseWheel, at, "", 0)
		wheel.DeltaX, wheel.DeltaY = p.DX, p.DY
		expect := func() error { return e.expecting(w, nil, "expectScroll", inner, math.Abs(p.DX) > math.Abs(p.DY)) }
		// Chromium routes the wheel by the last drawn frame, and the scroll takes effect in the next one.
		for _, step := range []func() error{expect, e.drawn, func() error { return wheel.Call(e.client()) }, e.drawn} {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	})
}

// aimWheel is like aimAt, and also returns the element's document. Without a ref it aims at middle.
func (e *effects) aimWheel(ref string, middle point) (w *world, inner, at point, err error) {
	if ref == "" {
		w, err = e.worldOf(e.ctx, e.topFrame(), element{})
		return w, middle, middle, err
	}
	el, err := e.resolve(ref)
	if err == nil {
		inner, at, err = e.aimAt(el, gesture{})
	}
	return el.world, inner, at, err
}

func (t *turn) drawn() error { return t.callTop(t.ctx, nil, "drawn") }

// Drag drags one element onto another, for pages that follow the mouse and for those that use drag events.
func (b *Browser) Drag(ctx context.Context, call api.Call, p api.DragParams) (api.Content, error) {
	return b.actExpecting(ctx, call, func(e *effects) error {
		t := e.turn
		source, err := t.resolve(p.From)
		if err != nil {
			return err
		}
		target, err := t.resolve(p.To)
		if err != nil {
			return err
		}
		// Check the destination before the drag starts.
		end := given(api.Offset{X: p.ToX, Y: p.ToY})
		_, heading, err := e.aimAt(target, gesture{Offset: end})
		if err != nil {
			return err
		}
		inner, from, err := e.aimAt(source, gesture{Button: "left", Offset: given(p.Offset)})
		if err == nil && source.world == target.world {
			err = e.expecting(source.world, nil, "expectDrag", inner)
		}
		if err != nil {
			return err
		}
		b.locked(func() { t.dragged = nil })
		t.process.Post(t.session, proto.InputSetInterceptDrags{Enabled: true})
		defer t.process.Post(t.session, proto.InputSetInterceptDrags{})
		t.process.Post(t.session, moveTo(from, ""), mouse(proto.InputDispatchMouseEventTypeMousePressed, from, "left", 1))
		to, err := t.carry(from, heading, target, end)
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

// carry moves the mouse onto an element with the button held, and returns the final point. The first short move goes
// towards heading, the expected end point, so that a line drawn on a canvas is straight.
func (t *turn) carry(from, heading point, target element, end *api.Offset) (point, error) {
	// Start the drag before scrolling to its destination.
	part := min(1, dragStart/math.Hypot(heading.X-from.X, heading.Y-from.Y))
	from = point{from.X + (heading.X-from.X)*part, from.Y + (heading.Y-from.Y)*part}
	if err := moveTo(from, "left").Call(t.client()); err != nil {
		return from, err
	}
	var to point
	err := target.call(t.ctx, &to, "destination", target.ref, end)
	for frame := target.owner; err == nil && frame.world != nil; frame = frame.owner {
		err = frame.call(t.ctx, &to, "outOfFrame", frame.ref, to)
	}
	if err != nil {
		return from, err
	}
	for step := 1.0; step <= dragSteps; step++ {
		at := point{from.X + (to.X-from.X)*step/dragSteps, from.Y + (to.Y-from.Y)*step/dragSteps}
		if err := moveTo(at, "left").Call(t.client()); err != nil {
			return at, err
		}
	}
	return to, t.drawn()
}
