package browser

import (
	"context"
	"runtime"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

// Input passes the user's input from a browser pane to the session's page, in order. It does not wait
// for the page. The input is dropped if there is no page, or if a dialog is open.
func (b *Browser) Input(_ context.Context, call api.Call, params api.PageInputParams) (api.None, error) {
	var commands []proto.Request
	for _, e := range params.Events {
		command, err := commandFor(e)
		if err != nil {
			return api.None{}, err
		}
		if command != nil {
			commands = append(commands, command)
		}
	}
	p := b.profileOf(call.Session)
	var t *tab
	b.locked(func() {
		if p.front != nil && p.front.dialog == nil {
			t = p.front
			p.queueSaveLocked()
		}
	})
	if t != nil {
		t.process.Post(t.session, commands...)
	}
	return api.None{}, nil
}

// commandFor returns the command for an event, or nil for one that the page must not get.
func commandFor(e api.PageInput) (proto.Request, error) {
	modifiers := 0
	for bit, held := range map[int]bool{input.ModifierAlt: e.Alt, input.ModifierControl: e.Ctrl, input.ModifierMeta: e.Meta, input.ModifierShift: e.Shift} {
		if held {
			modifiers |= bit
		}
	}
	button := map[int]string{0: "left", 1: "middle", 2: "right", 3: "back", 4: "forward"}[e.Button]
	var m proto.InputDispatchMouseEvent
	switch at := (point{e.X, e.Y}); e.Type {
	case "text":
		return proto.InputInsertText{Text: e.Text}, nil
	case "keydown", "keyup":
		s := stroke{KeyInfo: input.KeyInfo{Key: e.Key, Code: e.Code, KeyCode: e.KeyCode}, modifiers: modifiers}
		// Control with Alt is AltGr, which types a character.
		if e.Key == "Enter" {
			s.text = "\r"
		} else if utf8.RuneCountInString(e.Key) == 1 && !e.Meta && (!e.Ctrl || e.Alt) {
			s.text = e.Key
		}
		// Drop paste keys: the user's clipboard arrives as text, and Chromium's own clipboard is shared
		// by all sessions.
		if s.pastes() {
			return nil, nil
		}
		s = s.on(runtime.GOOS)
		if e.Type == "keyup" {
			return s.up(), nil
		}
		return s.down(), nil
	case "mousemove":
		m = moveTo(at, map[int]string{1: "left", 2: "right", 4: "middle"}[e.Buttons])
	case "mousedown":
		m = mouse(proto.InputDispatchMouseEventTypeMousePressed, at, button, max(e.Clicks, 1))
	case "mouseup":
		m = mouse(proto.InputDispatchMouseEventTypeMouseReleased, at, button, max(e.Clicks, 1))
	case "wheel":
		m = mouse(proto.InputDispatchMouseEventTypeMouseWheel, at, "", 0)
		m.DeltaX, m.DeltaY = e.DX, e.DY
	default:
		return nil, api.Errorf(api.CodeUsage, "%s is not a type of input; use mousemove, mousedown, mouseup, wheel, keydown, keyup or text", quoted(e.Type, 40))
	}
	m.Modifiers = modifiers
	return m, nil
}
