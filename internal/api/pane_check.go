package api

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Keys are the names that [PaneSendKey] takes.
const Keys = "enter tab shift-tab escape backspace delete space up down left right home end page-up page-down c-b c-c c-d c-l c-o c-r c-t c-u c-z"

// Check refuses a size that no pane can have.
func (s Size) Check() error {
	if s.Cols < MinCols || s.Rows < 1 || s.Cols > MaxCols || s.Rows > MaxRows {
		return Errorf(CodeUsage, "a pane cannot be %v; choose a size from %dx1 to %dx%d", s, MinCols, MaxCols, MaxRows)
	}
	return nil
}

// Validate implements [Validator]. A CRLF counts as a newline.
func (p SendParams) Validate() error {
	if len(p.Text) > MaxSend {
		return fmt.Errorf("the text is over the limit of %d MiB; put it in a file and send the file's name", MaxSend>>20)
	}
	if !utf8.ValidString(p.Text) {
		return errors.New("the text is not UTF-8, so nothing was sent; convert it, as with iconv")
	}
	for _, r := range strings.ReplaceAll(p.Text, "\r\n", "\n") {
		if unicode.IsControl(r) && r != '\t' && r != '\n' {
			return fmt.Errorf("the text holds the control character %q, so nothing was sent; use `thole send-key` for keys", r)
		}
	}
	return nil
}

// Validate implements [Validator].
func (p KeyParams) Validate() error {
	if !slices.Contains(strings.Fields(Keys), p.Key) {
		return Errorf(CodeUsage, "unknown key %q; the keys are: %s", p.Key, Keys)
	}
	return nil
}

// Validate implements [Validator].
func (p CaptureParams) Validate() error {
	if p.Lines < 0 || p.Lines > MaxCaptureLines {
		return Errorf(CodeUsage, "cannot capture %d lines; ask for 1 to %d", p.Lines, MaxCaptureLines)
	}
	return nil
}

// Validate implements [Validator].
func (p WaitParams) Validate() error {
	if (p.For == "") == (p.Text == "") {
		return Errorf(CodeUsage, "say what to wait for, with either --for or --text")
	}
	if p.For != "" && !slices.Contains([]PaneState{PaneIdle, PaneBusy, PaneAttention, PaneExited, PaneAtRest}, p.For) {
		return Errorf(CodeUsage, "cannot wait for %q; choose idle, busy, attention or exit", p.For)
	}
	if _, err := regexp.Compile(p.Text); err != nil {
		return Errorf(CodeUsage, "%v; put \\ before a character that is meant as it stands", err)
	}
	return nil
}

// Validate implements [Validator].
func (p NotifyParams) Validate() error {
	if !slices.Contains([]NotifyEvent{NotifyDone, NotifyNeedsInput, NotifyWorking, NotifyIdle}, p.Event) {
		return Errorf(CodeUsage, "unknown event %q; choose done, needs-input, working or idle", p.Event)
	}
	return nil
}

// Validate implements [Validator].
func (p NewPaneParams) Validate() error {
	if p.Size == (Size{}) {
		return nil
	}
	return p.Check()
}

// Detail implements [Detailer].
func (p NewPaneParams) Detail() string {
	what := "a shell"
	if len(p.Command) > 0 {
		what = fmt.Sprintf("%q", p.Command)
	}
	if p.Dir != "" {
		what += " in " + p.Dir
	}
	return "start a pane with " + what
}

// Detail implements [Detailer].
func (p SendParams) Detail() string { return fmt.Sprintf("type in pane %d: %s", p.Pane, p.Text) }

// Detail implements [Detailer].
func (p KeyParams) Detail() string { return fmt.Sprintf("press %s in pane %d", p.Key, p.Pane) }

// Detail implements [Detailer].
func (p CaptureParams) Detail() string { return fmt.Sprintf("read pane %d", p.Pane) }
