package browser

import (
	"context"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

// inputLimit is how long a busy page may take over a click or a key, and still have its picker shown.
const inputLimit = 5 * time.Second

// Input passes the user's input from a browser pane to a page, in order. It waits for the page only after input that
// may open a picker or copy. The input is dropped if there is no page, or if a dialog is open.
func (b *Browser) Input(ctx context.Context, call api.Call, params api.PageInputParams) (result api.PageInputResult, _ error) {
	commands := make([]proto.Request, len(params.Events))
	for i, e := range params.Events {
		var err error
		if commands[i], err = commandFor(e); err != nil {
			return result, err
		}
	}
	p := b.profileOf(call.Session)
	t := read(b, func() *tab {
		return p.tabLocked(func(t *tab) bool { return t.dialog == nil && (t.id == params.Tab || params.Tab == 0 && t == p.front) })
	})
	if t == nil {
		return result, nil
	}
	for i, e := range params.Events {
		if commands[i] == nil {
			continue
		}
		opens, copies := effectsOf(e)
		b.locked(func() {
			p.queueSaveLocked()
			if e.Type != "mousemove" && e.Type != "wheel" && e.Type != "keyup" {
				p.user.call = call
				t.userActedLocked()
			}
			// Forget the old copied text at the press, not the release, because a page's button may copy while it is
			// held down. But keep the text of a copy key until a pane fetches it, so that a click just after a cut does
			// not lose it.
			if isCopyKey(e) {
				p.user.copied, p.user.copyIsDue = "", true
			} else if !p.user.copyIsDue && (e.Type == "mousedown" || e.Type == "keydown" && copies) {
				p.user.copied = ""
			}
		})
		if !opens && !copies {
			t.process.Post(t.session, commands[i])
			continue
		}
		result.MayCopy = result.MayCopy || copies
		handling, done := b.whileAnswering(context.WithoutCancel(ctx), t, inputLimit)
		_, err := t.process.Call(handling, string(t.session), commands[i].ProtoReq(), commands[i])
		done()
		if err == nil && opens {
			b.background(func(ctx context.Context) { t.offerPicker(ctx, opener{e.X, e.Key}) })
		}
	}
	return result, nil
}

// effectsOf reports whether an event may open a picker, and whether it may copy text, as a key or through a button.
func effectsOf(e api.PageInput) (opens, copies bool) {
	switch key := strings.ToLower(e.Key); e.Type {
	case "mouseup":
		return e.Button == 0, e.Button == 0
	case "keyup":
		return key == " ", false
	case "keydown":
		return key == "enter" || key == "arrowdown" || key == "arrowup", key == "enter" || isCopyKey(e)
	}
	return false, false
}

// isCopyKey reports whether an event is the press of a key that copies or cuts.
func isCopyKey(e api.PageInput) bool {
	key := strings.ToLower(e.Key)
	return e.Type == "keydown" && ((e.Ctrl || e.Meta) && (key == "c" || key == "x" || key == "insert") || e.Shift && key == "delete")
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
