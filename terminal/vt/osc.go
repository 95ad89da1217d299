package vt

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	maxText       = 4096 // bytes of a title, a path, a notification or a hyperlink
	maxTitleStack = 10
	maxColorSpec  = 32
)

var rgbSpec = regexp.MustCompile(`^rgb:[[:xdigit:]]{1,4}(/[[:xdigit:]]{1,4}){2}$`)

// oscState is what the program has set with OSC sequences.
type oscState struct {
	title  string
	titles []string // the stack of saved titles
	dirURL string   // the working directory as a URL

	colors     map[string]string // the colours that the program changed, by keys such as "10" or "4;1"
	foreground string            // the client's default colours
	background string

	draft   Event // a kitty notification that comes in parts
	draftID string
}

// Title returns the window title that the program set last.
func (t *Terminal) Title() string { return t.title }

// SetColors sets the replies to queries for the default colours, in the form rgb:rrrr/gggg/bbbb. While
// a colour is unset or has another form, queries for it go unanswered, because a guess would make
// programs draw for the wrong theme.
func (t *Terminal) SetColors(foreground, background string) {
	t.foreground, t.background = foreground, background
}

// clean makes text from the program safe to show.
func clean(s string) string {
	if len(s) > maxText {
		s = s[:maxText]
	}
	return strings.Clone(strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return ' '
		case unicode.IsControl(r):
			return -1
		}
		return r
	}, strings.ToValidUTF8(s, "")))
}

// operatingSystemCommand acts on an OSC string. A reply uses the same terminator as its query.
func (t *Terminal) operatingSystemCommand(data, terminator string) {
	command, text, _ := strings.Cut(data, ";")
	switch command {
	case "0", "2":
		t.title = clean(text)
	case "1": // the icon's name
	case "7":
		t.setDir(text)
	case "8":
		t.setLink(text)
	case "4", "10", "11", "12":
		t.setColors(command, text, terminator)
	case "104", "110", "111", "112":
		t.resetColors(command, text)
	case "9":
		// A leading number selects one of ConEmu's commands, such as 4 for progress.
		first, _, _ := strings.Cut(text, ";")
		if n, err := strconv.Atoi(first); text != "" && (err != nil || n < 1 || n > 12) {
			t.emit(Event{Kind: Notification, Text: clean(text)})
		}
	case "99":
		t.kittyNotification(text)
	case "777":
		if text, ok := strings.CutPrefix(text, "notify;"); ok {
			title, body, _ := strings.Cut(text, ";")
			t.emit(Event{Kind: Notification, Title: clean(title), Text: clean(body)})
		}
	case "133", "633":
		t.promptMark(text)
	default:
		// Other commands, such as 52 for the clipboard, are relayed to clients unless they are queries.
		if strings.HasSuffix(text, "?") || strings.Contains(text, "=?") || strings.HasPrefix(text, "?") || strings.HasPrefix(text, "Report") {
			t.suppress()
		}
	}
	switch command {
	case "1", "4", "7", "8", "10", "11", "12", "133", "633": // These are repainted, or belong to a place in the text.
	default:
		setsTitle := (command == "0" || command == "2") && t.title != ""
		if !t.suppressed && !setsTitle {
			t.noteEffect("\x1b]" + data + terminator)
		}
	}
}

func titleSequence(title string) string { return "\x1b]0;" + title + st }

func (t *Terminal) pushTitle() {
	if len(t.titles) == maxTitleStack {
		t.titles = slices.Delete(t.titles, 0, 1)
	}
	t.titles = append(t.titles, t.title)
}

func (t *Terminal) popTitle() {
	if n := len(t.titles); n > 0 {
		t.title, t.titles = t.titles[n-1], t.titles[:n-1]
		t.substitute(titleSequence(t.title))
	}
}

// setDir keeps a file URL for the terminals that attach later.
func (t *Terminal) setDir(address string) {
	scheme, _, _ := strings.Cut(address, "://")
	if (scheme == "file" || scheme == "kitty-shell-cwd") && address == clean(address) {
		t.dirURL = strings.Clone(address)
	}
}

func (t *Terminal) setLink(link string) {
	t.pen.link = ""
	if _, address, _ := strings.Cut(link, ";"); address != "" && len(link) <= maxText {
		t.pen.link = clean(link)
	}
	t.penChanged()
}

// setColors sets or reports colours. OSC 4 takes pairs of a palette index and a value. OSC 10 to 12
// take values for the foreground, the background and the cursor, in that order.
func (t *Terminal) setColors(command, text, terminator string) {
	t.suppress()
	fields := strings.SplitN(text, ";", 1024)
	for n, _ := strconv.Atoi(command); len(fields) > 0 && n <= 12; fields = fields[1:] {
		key := strconv.Itoa(n)
		if n == 4 {
			index, err := strconv.ParseUint(fields[0], 10, 8)
			fields = fields[1:]
			if err != nil || len(fields) == 0 {
				return
			}
			key = "4;" + strconv.Itoa(int(index))
		} else {
			n++
		}
		if spec := clean(fields[0]); spec == "?" {
			t.reportColor(key, terminator)
		} else if spec != "" && len(spec) <= maxColorSpec {
			if t.colors == nil {
				t.colors = map[string]string{}
			}
			t.colors[key] = spec
			t.substitute(colorSequence(key, spec))
		}
	}
}

func colorSequence(key, spec string) string { return "\x1b]" + key + ";" + spec + st }

func (t *Terminal) reportColor(key, terminator string) {
	spec, changed := t.colors[key]
	switch {
	case len(spec) == len("#rrggbb") && spec[0] == '#':
		r, g, b := spec[1:3], spec[3:5], spec[5:]
		spec = "rgb:" + r + r + "/" + g + g + "/" + b + b
	case !changed && (key == "10" || key == "12"):
		spec = t.foreground
	case !changed && key == "11":
		spec = t.background
	}
	if rgbSpec.MatchString(spec) {
		t.reply("\x1b]%s;%s%s", key, spec, terminator)
	}
}

func (t *Terminal) resetColors(command, indexes string) {
	switch {
	case command != "104":
		delete(t.colors, command[1:])
	case indexes == "":
		maps.DeleteFunc(t.colors, func(key, _ string) bool { return strings.HasPrefix(key, "4;") })
	default:
		for index := range strings.SplitSeq(indexes, ";") {
			delete(t.colors, "4;"+index)
		}
	}
}

// kittyNotification collects the parts of an OSC 99 notification.
func (t *Terminal) kittyNotification(text string) {
	metadata, payload, _ := strings.Cut(text, ";")
	keys := map[string]string{}
	for pair := range strings.SplitSeq(clean(metadata), ":") {
		key, value, _ := strings.Cut(pair, "=")
		keys[key] = value
	}
	if keys["p"] == "?" || keys["p"] == "alive" {
		t.suppress()
		return
	}
	if keys["e"] == "1" {
		decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(payload, "="))
		payload = string(decoded)
	}
	if keys["i"] != t.draftID {
		t.draft, t.draftID = Event{}, keys["i"]
	}
	switch keys["p"] {
	case "", "title":
		t.draft.Title = clean(t.draft.Title + payload)
	case "body":
		t.draft.Text = clean(t.draft.Text + payload)
	}
	if keys["d"] == "0" || t.draft == (Event{}) {
		return
	}
	if t.draft.Text == "" {
		t.draft = Event{Text: t.draft.Title}
	}
	t.draft.Kind = Notification
	t.emit(t.draft)
	t.draft = Event{}
}

func (t *Terminal) promptMark(text string) {
	switch mark, _, _ := strings.Cut(text, ";"); mark {
	case "A":
		t.emit(Event{Kind: PromptStart})
	case "C":
		t.emit(Event{Kind: OutputStart})
	case "D":
		t.emit(Event{Kind: CommandEnd})
	}
}
