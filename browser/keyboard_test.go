package browser

import (
	"context"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
)

func TestShortcutsOnEachSystem(t *testing.T) {
	const control, meta, shift = input.ModifierControl, input.ModifierMeta, input.ModifierShift
	for _, c := range []struct {
		key          string
		linux, macOS int
		command      string
	}{
		{"Control+a", control, meta, "selectAll"},
		{"Cmd+A", control, meta, "selectAll"},
		{"Cmd+X", control, meta, "cut"},
		{"Cmd+c", control, meta, "copy"},
		{"Control+Shift+z", control | shift, meta | shift, "redo"},
		{"Control+c", control, control, ""},
		{"Control+Shift+a", control | shift, control | shift, ""},
		{"Cmd+k", meta, meta, ""},
		{"Control+Cmd+a", control | meta, control | meta, ""},
		{"a", 0, 0, ""},
	} {
		s, err := parseStroke(c.key)
		linux, macOS := s.on("linux").down(), s.on("darwin").down()
		if err != nil || linux.Modifiers != c.linux || linux.Commands != nil || macOS.Modifiers != c.macOS || strings.Join(macOS.Commands, " ") != c.command {
			t.Errorf("%s: %+v on Linux, %+v on macOS, %v", c.key, linux, macOS, err)
		}
	}
}

func TestShortcutsEditAField(t *testing.T) {
	a := newAgent(t)
	// Linux's Chromium binds no command to Cmd either, so it shows what the keys for a Mac do there.
	pressOnMac := func(ctx context.Context, call api.Call, p api.PressParams) (api.Content, error) {
		s, err := parseStroke(p.Key)
		if err != nil {
			return api.Content{}, err
		}
		return a.b.act(ctx, call, func(t *turn) error { return t.press(s.on("darwin")) })
	}
	for _, op := range []operation[api.PressParams]{a.b.Press, pressOnMac} {
		for _, held := range []string{"Control+", "Cmd+"} {
			page := a.open(`<input aria-label="Name" value="abc" oninput="document.title = '<' + value + '>'">`)
			a.click(page.ref("Name"))
			press := func(key string) reply { return do(a, op, api.PressParams{Key: held + key}) }
			press("a")
			press("x").has(`page "<>"`)
			press("z").has(`page "<abc>"`)
			press("Shift+z").has(`page "<>"`)
		}
	}
}
