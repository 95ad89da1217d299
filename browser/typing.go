package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

const (
	// maxTyped is the most bytes that one call types into a field.
	maxTyped = 1 << 20
	// maxKeys is the most bytes that are typed key by key into a field that ignores inserted text.
	maxKeys = 64
)

// A plan is how the page script says that a text must be typed. See Plan in page/fields.js.
type plan struct {
	Method                                string
	SelectAll, Clear, SpaceFirst, LastKey bool
}

// Type replaces or extends the text of one field or of several, and presses Enter in the last if asked to submit.
func (b *Browser) Type(ctx context.Context, call api.Call, p api.TypeParams) (api.Content, error) {
	fields := p.Fields
	if p.Ref != "" && p.Text != nil && len(fields) == 0 {
		fields = []api.FieldText{{Ref: p.Ref, Text: *p.Text}}
	} else if p.Ref != "" || p.Text != nil && *p.Text != "" || len(fields) == 0 { // Some models send an empty text along with fields.
		return api.Content{}, api.Errorf(api.CodeUsage, "give either ref and text, or fields")
	}
	return b.actExpecting(ctx, call, func(e *effects) error {
		elements := make([]element, len(fields))
		for i, field := range fields {
			if len(field.Text) > maxTyped {
				return api.Errorf(api.CodeUsage, "a field takes at most %d bytes; for a file use browser_upload", maxTyped)
			}
			var err error
			if elements[i], err = e.resolve(field.Ref); err != nil {
				return err
			}
		}
		lineEnds := strings.NewReplacer("\r\n", "\n", "\r", "\n")
		for i, field := range fields {
			if err := e.fill(elements[i], lineEnds.Replace(field.Text), p.Append); err != nil {
				if i > 0 || errors.Is(err, errDialog) {
					e.note("Typing stopped at e%d; any fields before it were filled.", elements[i].ref)
				}
				return err
			}
		}
		if !p.Submit {
			return nil
		}
		if err := e.check(); err != nil {
			return fmt.Errorf("Enter was not pressed, since %w", err) //nolint:staticcheck // Enter is the key's name.
		}
		if err := e.expecting(elements[len(elements)-1].world, nil, "expectSubmit"); err != nil && !errors.Is(err, errChanged) {
			return err
		}
		return e.pressNamed("Enter")
	})
}

func (e *effects) fill(el element, text string, appending bool) error {
	var how plan
	if err := e.expecting(el.world, &how, "prepareField", el.ref, text, appending); err != nil || how.Method == "set" {
		return err
	}
	if el.owner.world != nil {
		// Chromium sends keys to the frame that it believes is focused, so wait until it has seen the change.
		if err := el.call(e.ctx, nil, "drawn"); err != nil {
			return err
		}
	}
	for _, key := range how.keysBefore(appending, runtime.GOOS) {
		if err := e.press(key); err != nil {
			return err
		}
	}
	if how.SpaceFirst {
		if err := e.insert(el, " ", false); err != nil {
			return err
		}
		text = text[1:]
	}
	switch {
	case text == "":
		return nil
	case how.Method == "keys":
		return e.typeKeys(el, text)
	case how.Method == "paste":
		var taken bool
		if err := el.call(e.ctx, &taken, "paste", text); err != nil || taken {
			return err
		}
	}
	return e.insert(el, text, how.LastKey)
}

// keysBefore returns the keys that put the caret at the end of the field, or that empty the field.
func (p plan) keysBefore(appending bool, system string) (keys []stroke) {
	add := func(name string, commands ...string) {
		s, _ := parseStroke(name) // The names below are valid.
		s.commands = commands
		keys = append(keys, s.on(system))
	}
	if appending && system == "darwin" {
		add("Meta+ArrowDown", "moveToEndOfDocument")
	} else if appending {
		add("Control+End")
	}
	if p.SelectAll {
		add("Control+a")
	}
	if p.Clear {
		add("Backspace")
	}
	return keys
}

// insert inserts the text at once. With lastKey its last character, which must be ASCII, is typed as a key.
func (t *turn) insert(el element, text string, lastKey bool) error {
	if !lastKey {
		return proto.InputInsertText{Text: text}.Call(t.client())
	}
	head, last := text[:len(text)-1], rune(text[len(text)-1])
	if head == "" {
		return t.press(characterStroke(last))
	}
	var ignored bool
	err := proto.InputInsertText{Text: head}.Call(t.client())
	if err == nil && len(text) <= maxKeys {
		err = el.call(t.ctx, &ignored, "ignored", head)
	}
	if err != nil {
		return err
	} else if ignored {
		return t.typeKeys(el, text)
	}
	return t.press(characterStroke(last))
}

// typeKeys types each character as a key, to whichever field has the focus by then.
func (t *turn) typeKeys(el element, text string) error {
	for _, r := range text {
		if err := cmp.Or(el.call(t.ctx, nil, "nextKey"), t.press(characterStroke(r))); err != nil {
			return err
		}
	}
	return nil
}

// Select chooses the options of a select element by their labels or values.
func (b *Browser) Select(ctx context.Context, call api.Call, p api.SelectParams) (api.Content, error) {
	return b.actExpecting(ctx, call, func(e *effects) error {
		el, err := e.resolve(p.Ref)
		if err != nil {
			return err
		}
		return e.expecting(el.world, nil, "select", el.ref, append([]string{}, p.Values...))
	})
}
