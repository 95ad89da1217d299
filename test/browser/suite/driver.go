package suite

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"thole/test/harness"
)

type args = harness.Args

type call struct {
	tool string
	args args
}

func one(tool string, given args) []call { return []call{{tool, given}} }

// A Driver does tasks through one MCP server. All drivers follow the same rules: an element is used only
// after an answer has shown it, and all steps whose elements are known go out together.
type Driver struct {
	*harness.Agent
	Name string
	// PIDs returns the server's processes, which may include Chromium's.
	PIDs func() []int

	// element matches an element in an answer, with the groups role, name and ref.
	element *regexp.Regexp
	// aside matches the lines of an answer that do not show the page as it is now.
	aside *regexp.Regexp
	// byText returns a selector for text that an outline shows without a ref.
	byText func(text string) string
	// showsPage says that actions answer with the page, and viewport that points count from the viewport.
	showsPage, viewport bool
	// patience is how long to keep looking for something.
	patience time.Duration

	open func(url string) []call
	// act returns the calls for a step, or nil if the server has none.
	act func(s step, on, to string) []call
	// looks returns the ways to look for some text, the leanest first. The text is empty for a whole page.
	looks func(text string) []call
	// join returns as few calls as the server allows for the same effect.
	join func([]call) []call
}

// An Outcome is how a task ended.
type Outcome int

// A task is Wrong if the state is not the wanted one although nothing in the answers said so.
const (
	Completed Outcome = iota
	Failed
	Wrong
)

// A Result is what one driver made of one task.
type Result struct {
	Outcome Outcome
	// Err is why the driver stopped, or what it could not confirm.
	Err error
	// Bytes counts the text of the answers.
	Bytes int
	Time  time.Duration
	// Transcript has every call and answer.
	Transcript string
}

type element struct{ role, name, ref string }

// A run is one driver at work on one task.
type run struct {
	*Driver
	Result
	queue []call
	known []element
	// page is what the last calls showed.
	page string
}

var errUnseen = errors.New("no answer shows")

// Do opens the page and does the task there. It does not check the result.
func (d *Driver) Do(url string, task Task) Result {
	r := &run{Driver: d, queue: d.open(url)}
	start := time.Now()
	r.Err = r.steps(task.steps)
	r.Time += time.Since(start)
	if r.Err != nil {
		r.Outcome = Failed
	}
	return r.Result
}

func (r *run) steps(steps []step) error {
	for i, s := range steps {
		var err error
		switch s.verb {
		case see:
			err = r.see(s)
		case read:
			before := time.Now()
			err = r.look(s.text, func() bool { return len(r.queue) == 0 && strings.Contains(r.page, s.text) })
			if errors.Is(err, errUnseen) && i == len(steps)-1 {
				r.Time -= min(r.patience, time.Since(before)) // An agent would not keep looking.
			}
		default:
			err = r.step(s)
		}
		if err != nil {
			return err
		}
	}
	return r.flush()
}

func (r *run) step(s step) (err error) {
	var refs [2]string
	for i, t := range []target{s.on, s.to} {
		if t == (target{}) || r.viewport && s.verb >= clickAt {
			continue
		}
		err = r.look(t.name, func() bool {
			refs[i] = r.find(t)
			return refs[i] != ""
		})
		if errors.Is(err, errUnseen) && t.name != "" && r.byText != nil && strings.Contains(r.page, `"`+t.name+`"`) {
			r.Time -= r.patience
			refs[i], err = r.byText(t.name), nil
		}
		if err != nil {
			return err
		}
	}
	calls := r.act(s, refs[0], refs[1])
	if calls == nil {
		return errors.New("the server has no tool for this step")
	}
	r.queue = append(r.queue, calls...)
	return nil
}

func (r *run) see(s step) error {
	if r.showsPage {
		if err := r.flush(); err != nil || strings.Contains(r.page, s.text) {
			return err
		}
	}
	r.queue = append(r.queue, r.act(s, "", "")...)
	return r.flush()
}

// look looks at the page until found is true. Only the bytes of the last look count, so a server
// loses nothing by answering before the page is ready, or by a lean outline that was not enough.
func (r *run) look(text string, found func() bool) error {
	if found() {
		return nil
	}
	if r.showsPage {
		if err := r.flush(); err != nil || found() {
			return err
		}
	}
	ways := r.looks(text)
	if len(r.known) == 0 {
		ways = r.looks("")
	}
	wasted := 0
	for try, end := 0, time.Now().Add(r.patience); try <= len(ways) || time.Now().Before(end); try++ {
		r.Bytes -= wasted
		calls := r.join(append(r.queue, ways[try%len(ways)]))
		r.queue = nil
		var err error
		wasted, err = r.send(calls)
		if err != nil || found() {
			return err
		}
	}
	return fmt.Errorf("%w %q", errUnseen, text)
}

func (r *run) flush() error {
	if len(r.queue) == 0 {
		return nil
	}
	calls := r.join(r.queue)
	r.queue = nil
	_, err := r.send(calls)
	return err
}

// send makes the calls, and returns the size of the last answer.
func (r *run) send(calls []call) (size int, err error) {
	for _, c := range calls {
		start := time.Now()
		answer := r.Go(c.tool, c.args).Wait()
		size = len(answer.Text)
		r.Bytes += size
		if len(r.Transcript) < 20_000 {
			r.Transcript += fmt.Sprintf("> %s %v (%d ms)\n%s\n", c.tool, c.args, time.Since(start).Milliseconds(), answer.Text)
		}
		if answer.IsError {
			return size, fmt.Errorf("%s: %s", c.tool, answer.Text)
		}
		r.learn(answer.Text)
	}
	return size, nil
}

func (r *run) learn(answer string) {
	r.page = r.aside.ReplaceAllString(outlineIn(answer), "")
	for _, m := range r.element.FindAllStringSubmatch(r.page, -1) {
		var e element
		for i, group := range r.element.SubexpNames() {
			switch group {
			case "role":
				e.role = strings.ToLower(m[i])
			case "name":
				e.name = strings.TrimSpace(e.name + " " + m[i])
			case "ref":
				e.ref = m[i]
			}
		}
		r.known = append(r.known, e)
	}
}

// find returns the ref of the element that fits best. Among equals it takes the one seen last.
func (r *run) find(t target) (ref string) {
	best := 0
	for _, e := range r.known {
		hasRole := slices.Contains(strings.Fields(t.roles), e.role)
		score := 0
		switch {
		case !strings.Contains(e.name, t.name):
		case hasRole && e.name == t.name:
			score = 4
		case hasRole:
			score = 3
		case t.name != "" && e.name == t.name:
			score = 2
		case t.name != "":
			score = 1
		}
		if score > 0 && score >= best {
			best, ref = score, e.ref
		}
	}
	return ref
}
