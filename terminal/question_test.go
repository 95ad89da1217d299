package terminal

import "testing"

func TestKindOfKeys(t *testing.T) {
	for want, inputs := range map[keyKind][]string{
		keyOther:  {"", " ", "\t", "\x7f", "\x1b[A", "\x1bOB", "\x1b[1;5C", "\x1b[13;2u", "\x0f"},
		keyPaste:  {pasteStart + "one\rtwo" + pasteEnd},
		keyText:   {"1", "y", "é", "some words", "\x1b[Z"},
		keyEnter:  {"\r", "yes\n", "\x1b[B\r", "\x1b[13u", pasteStart + "one" + pasteEnd + "\r"},
		keyCancel: {"\x1b", "\x03", "\x04", "\x1b[27u", "\x1b[99;5u", "\x1b[27;5;99~"},
	} {
		for _, keys := range inputs {
			if got := kindOfKeys([]byte(keys)); got != want {
				t.Errorf("%q is of kind %d, not %d", keys, got, want)
			}
		}
	}
}
