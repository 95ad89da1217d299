package browser

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

// maxTyped is the most bytes that one call types into a field.
const maxTyped = 1 << 20

// A stroke is one key with the modifiers that are held for it.
type stroke struct {
	input.KeyInfo
	modifiers int
	text      string
	// commands are the editing commands that the key runs, unless the page handles it.
	commands []string
}

// on returns the stroke as a browser on this system needs it. A shortcut for editing may be given with Control
// or with Cmd, since an agent or a window may not know which system the browser runs on.
func (s stroke) on(system string) stroke {
	held, shift := s.modifiers&^input.ModifierShift, s.modifiers&input.ModifierShift
	key := strings.ToLower(s.Key)
	command := map[string]string{"a": "selectAll", "c": "copy", "x": "cut", "y": "redo", "z": "undo"}[key]
	if shift != 0 {
		command = map[string]string{"z": "redo"}[key]
	}
	switch {
	case command == "" || held != input.ModifierControl && held != input.ModifierMeta:
	case system != "darwin":
		s.modifiers = input.ModifierControl | shift
	case key == "c" && held == input.ModifierControl: // A terminal in the page takes this for an interrupt.
	default:
		// On macOS the system's menus, not the page, turn these keys into commands.
		s.modifiers, s.commands = input.ModifierMeta|shift, []string{command}
	}
	return s
}

func namedKey(name string) (input.KeyInfo, bool) {
	switch name {
	case "esc":
		name = "escape"
	case "return":
		name = "enter"
	case "up", "down", "left", "right":
		name = "arrow" + name
	}
	for _, key := range []input.Key{
		input.Enter, input.Tab, input.Escape, input.Backspace, input.Delete, input.Insert, input.Space, input.Home, input.End,
		input.PageUp, input.PageDown, input.ArrowUp, input.ArrowDown, input.ArrowLeft, input.ArrowRight, input.ContextMenu,
		input.F1, input.F2, input.F3, input.F4, input.F5, input.F6, input.F7, input.F8, input.F9, input.F10, input.F11, input.F12,
	} {
		if info := key.Info(); strings.EqualFold(info.Code, name) {
			return info, true
		}
	}
	return input.KeyInfo{}, false
}

// characterStroke returns the stroke that types r. For ASCII it has the key codes of a US keyboard.
func characterStroke(r rune) stroke {
	s := stroke{KeyInfo: input.KeyInfo{Key: string(r)}, text: string(r)}
	if r >= ' ' && r <= '~' {
		s.KeyInfo = input.Key(r).Info()
	}
	return s
}

// parseStroke reads a key such as Enter, a or Control+Shift+K.
func parseStroke(written string) (stroke, error) {
	modifiers, name := 0, written
	for {
		held, rest, found := strings.Cut(name, "+")
		bit := map[string]int{
			"alt": input.ModifierAlt, "option": input.ModifierAlt, "control": input.ModifierControl, "ctrl": input.ModifierControl,
			"meta": input.ModifierMeta, "cmd": input.ModifierMeta, "shift": input.ModifierShift,
		}[strings.ToLower(held)]
		if !found || bit == 0 {
			break
		}
		modifiers, name = modifiers|bit, rest
	}
	var s stroke
	if r, size := utf8.DecodeRuneInString(name); size == len(name) && size > 0 && unicode.IsPrint(r) {
		if modifiers&input.ModifierShift != 0 {
			r = unicode.ToUpper(r)
		} else if modifiers != 0 {
			r = unicode.ToLower(r)
		}
		s = characterStroke(r)
	} else if info, ok := namedKey(strings.ReplaceAll(strings.ToLower(name), "-", "")); ok {
		s = stroke{KeyInfo: info}
		if info.Key == "\r" || info.Key == " " {
			s.text = info.Key
		}
		if info.Key != " " {
			s.Key = info.Code
		}
	} else {
		return s, api.Errorf(api.CodeUsage, "%s is not a key; write one character or a name such as Enter, Tab, Escape, ArrowDown or Control+a", quoted(written, 60))
	}
	s.modifiers = modifiers
	if modifiers&^input.ModifierShift != 0 {
		s.text = ""
	}
	if s.pastes() {
		return s, errors.New("pasting would read the user's clipboard; use browser_type")
	}
	return s, nil
}

func (s stroke) pastes() bool {
	command := s.modifiers&(input.ModifierControl|input.ModifierMeta) != 0 && s.text == ""
	return command && strings.EqualFold(s.Key, "v") || s.Key == "Insert" && s.modifiers&input.ModifierShift != 0
}

func (s stroke) up() proto.InputDispatchKeyEvent {
	return proto.InputDispatchKeyEvent{Type: proto.InputDispatchKeyEventTypeKeyUp, Modifiers: s.modifiers, Key: s.Key, Code: s.Code, WindowsVirtualKeyCode: s.KeyCode}
}

func (s stroke) down() proto.InputDispatchKeyEvent {
	e := s.up()
	e.Type, e.Text, e.Commands = proto.InputDispatchKeyEventTypeKeyDown, s.text, s.commands
	return e
}

func (t *turn) press(s stroke) error {
	t.process.Post(t.session, s.down())
	if err := s.up().Call(t.client()); err != nil {
		return t.inputFailure(err)
	}
	return nil
}

func (t *turn) pressNamed(name string) error {
	s, err := parseStroke(name)
	if err != nil {
		return err
	}
	return t.press(s)
}

// Press sends one key to the focused element.
func (b *Browser) Press(ctx context.Context, call api.Call, p api.PressParams) (api.Content, error) {
	s, err := parseStroke(p.Key)
	if err != nil {
		return api.Content{}, err
	}
	return b.act(ctx, call, func(t *turn) error {
		if err := t.press(s.on(runtime.GOOS)); err != nil {
			return err
		}
		var focus string
		if s.Code == "Tab" && t.callTop(t.ctx, &focus, "focus") == nil && focus != "" {
			t.show("focus " + focus)
		}
		return nil
	})
}

// Type replaces the text of one field or of several, and presses Enter in the last if asked to submit.
func (b *Browser) Type(ctx context.Context, call api.Call, p api.TypeParams) (api.Content, error) {
	fields := p.Fields
	if p.Ref != "" && p.Text != nil && len(fields) == 0 {
		fields = []api.FieldText{{Ref: p.Ref, Text: *p.Text}}
	} else if p.Ref != "" || p.Text != nil && *p.Text != "" || len(fields) == 0 { // Some models send an empty text along with fields.
		return api.Content{}, api.Errorf(api.CodeUsage, "give either ref and text, or fields")
	}
	return b.act(ctx, call, func(t *turn) error {
		elements := make([]element, len(fields))
		for i, field := range fields {
			if len(field.Text) > maxTyped {
				return api.Errorf(api.CodeUsage, "a field takes at most %d bytes; for a file use browser_upload", maxTyped)
			}
			var err error
			if elements[i], err = t.resolve(field.Ref); err != nil {
				return err
			}
		}
		for i, field := range fields {
			if err := t.fill(elements[i], field.Text); err != nil {
				if i > 0 || errors.Is(err, errDialog) {
					t.note("Typing stopped at e%d; any fields before it were filled.", elements[i].ref)
				}
				return err
			}
		}
		if p.Submit {
			return t.pressNamed("Enter")
		}
		return nil
	})
}

// fill inserts the text at once, except that it sends the last character as a key, for pages that
// listen for keys.
func (t *turn) fill(el element, text string) error {
	var how string
	if err := el.call(t.ctx, &how, "prepareField", el.ref, text); err != nil || how == "" {
		return err
	}
	if el.owner.world != nil {
		// Chromium sends keys to the frame that it believes is focused, so wait until it has seen the change.
		if err := el.call(t.ctx, nil, "drawn"); err != nil {
			return err
		}
	}
	last, size := utf8.DecodeLastRuneInString(text)
	switch {
	case how == "keys":
		for _, r := range text {
			if err := cmp.Or(t.press(characterStroke(r)), el.call(t.ctx, nil, "drawn")); err != nil {
				return err
			}
		}
		return nil
	case text == "":
		return t.pressNamed("Delete")
	case last < ' ' || last > '~':
		return proto.InputInsertText{Text: text}.Call(t.client())
	case len(text) > size:
		if err := (proto.InputInsertText{Text: text[:len(text)-size]}).Call(t.client()); err != nil {
			return err
		}
	}
	return t.press(characterStroke(last))
}

// Select chooses the options of a select element by their labels or values.
func (b *Browser) Select(ctx context.Context, call api.Call, p api.SelectParams) (api.Content, error) {
	return b.act(ctx, call, func(t *turn) error {
		el, err := t.resolve(p.Ref)
		if err != nil {
			return err
		}
		return el.call(t.ctx, nil, "select", el.ref, append([]string{}, p.Values...))
	})
}
