package api

import (
	"fmt"
	"strings"
)

// A DetachKey is the key that ends an attachment: Ctrl with one other key, written as in c-] or Ctrl-].
type DetachKey string

// DefaultDetachKey is Ctrl-\.
const DefaultDetachKey DetachKey = `c-\`

// Char returns the character of the key that is pressed with Ctrl, or 0 if k cannot be a detach key. Terminals send
// Ctrl with h, i, j, m and [ as Backspace, Tab, Enter and Esc, so those are left out.
func (k DetachKey) Char() byte {
	for _, prefix := range []string{"c-", "ctrl-", "ctrl+"} {
		switch name, ok := strings.CutPrefix(strings.ToLower(string(k)), prefix); {
		case ok && name == "space":
			return ' '
		case ok && len(name) == 1 && strings.Contains(`abcdefgklnopqrstuvwxyz\]`, name):
			return name[0]
		}
	}
	return 0
}

// String names the key for people, as in Ctrl-\.
func (k DetachKey) String() string {
	if k.Char() == ' ' {
		return "Ctrl-Space"
	}
	return "Ctrl-" + strings.ToUpper(string(k.Char()))
}

// Check refuses a key that cannot be a detach key. setting is the name by which the error refers to the key.
func (k DetachKey) Check(setting string) error {
	if k.Char() == 0 {
		return fmt.Errorf(`%s must be c- followed by \, ], space or a letter other than h, i, j and m, such as "c-]", not %q`, setting, string(k))
	}
	return nil
}
