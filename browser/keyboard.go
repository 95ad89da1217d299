package browser

import (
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

// A stroke is one key with the modifiers that are held for it.
type stroke struct {
	input.KeyInfo
	modifiers int
	text      string
	// commands are the editing commands that the key runs, unless the page handles it.
	commands []string
}

// on adapts the stroke to the operating system that the browser runs on. A shortcut for editing may be given with
// Control or with Cmd, since an agent or a window may not know which system the browser runs on.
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
	return b.actExpecting(ctx, call, func(e *effects) error {
		t := e.turn
		if s.Code == "Enter" {
			top, err := t.worldOf(t.ctx, t.topFrame(), element{})
			if err == nil {
				err = e.expecting(top, nil, "expectSubmit")
			}
			if err != nil {
				return err
			}
		}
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
