package bridge

import (
	"encoding/json"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

// maxBuffer is the size in bytes of the largest text that the daemon keeps.
const maxBuffer = 4 << 20

// A buffer is an open file's text. It takes as much memory after a week of edits as after one.
type buffer struct {
	item documentItem
	// lines are the text before lastChange. They are nil once the text has been too large.
	lines []string
	size  int
	// The last change and a save after it are kept as they came. For an editor without a plugin,
	// they tell the daemon where the cursor is and whether the file is saved.
	lastChange, save api.Message
	pending          []contentChange
}

type documentItem struct {
	URI      string          `json:"uri"`
	Language string          `json:"languageId"`
	Version  json.RawMessage `json:"version,omitempty"`
	Text     string          `json:"text"`
}

type contentChange struct {
	Range *struct {
		Start text.Position `json:"start"`
		End   text.Position `json:"end"`
	} `json:"range"`
	Text string `json:"text"`
}

func newBuffer(item documentItem) *buffer {
	b := &buffer{item: item, lines: strings.Split(item.Text, "\n"), size: len(item.Text)}
	b.item.Text = ""
	return b
}

// change applies the previous change to the text, and keeps m as the new lastChange.
func (b *buffer) change(m api.Message, changes []contentChange) {
	if b.size > maxBuffer {
		b.lines, b.pending = nil, nil
	}
	for _, c := range b.pending {
		if c.Range == nil {
			b.lines, b.size = strings.Split(c.Text, "\n"), len(c.Text)
			continue
		}
		var growth int
		b.lines, growth = text.Edit(b.lines, c.Range.Start, c.Range.End, c.Text)
		b.size += growth
	}
	b.lastChange, b.pending, b.save = m, changes, api.Message{}
}

// replay returns the messages that give a new daemon this buffer.
func (b *buffer) replay() []api.Message {
	if b == nil {
		return nil
	}
	item := b.item
	item.Text = strings.Join(b.lines, "\n")
	if b.size > maxBuffer {
		// The daemon must know that the file is open, but must not keep a wrong text for it. So send filler
		// that is too large to keep.
		item.Text = strings.Repeat(" ", maxBuffer+1)
	}
	all := []api.Message{{Method: "textDocument/didOpen", Params: encode(map[string]any{"textDocument": item})}}
	for _, m := range []api.Message{b.lastChange, b.save} {
		if m.Method != "" {
			all = append(all, m)
		}
	}
	return all
}
