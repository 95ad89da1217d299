package bridge

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"thole/internal/api"
)

func TestAReplayHasTheTextAndNotItsHistory(t *testing.T) {
	d := &lsp{files: map[string]*file{}}
	send := func(method, format string, args ...any) {
		d.remember(api.Message{Method: "textDocument/" + method, Params: json.RawMessage(fmt.Sprintf(format, args...))})
	}
	const edit = `{"textDocument":{"uri":"file:///a"},"contentChanges":[{"range":{"start":{"line":1,"character":2},"end":{"line":1,"character":%d}},"text":"%d"}]}`
	const save = `{"textDocument":{"uri":"file:///a"}}`
	send("didOpen", `{"textDocument":{"uri":"file:///a","languageId":"go","version":1,"text":"old"}}`)
	send("didChange", `{"textDocument":{"uri":"file:///a"},"contentChanges":[{"text":"one\r\n😀0000!\r\n"}]}`)
	for n := 1000; n < 3000; n++ {
		send("didChange", edit, 6, n)
		send("didSave", save)
	}
	var got []string
	for _, m := range d.replay() {
		got = append(got, string(m.Params))
	}
	want := []string{`{"textDocument":{"uri":"file:///a","languageId":"go","version":1,"text":"one\r\n😀2998!\r\n"}}`, fmt.Sprintf(edit, 6, 2999), save}
	if !slices.Equal(got, want) {
		t.Errorf("the replay has %d messages, and begins with %q", len(got), got[:min(len(got), 3)])
	}
	send("didChange", edit, 2, 7)
	if all := d.replay(); all[len(all)-1].Method != "textDocument/didChange" {
		t.Error("after a change, the replay says that the file is saved")
	}
}
