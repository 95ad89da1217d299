package suite

import (
	"cmp"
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
	// viewport says that points count from the viewport, and not from an element.
	viewport bool
	// patience is how long to keep looking for something.
	patience time.Duration
	// otherWays are tried in turn if the usual way does not complete a task.
	otherWays []way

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

// A task is Wrong if the state is not the wanted one although every call succeeded.
const (
	Completed Outcome = iota
	Failed
	Wrong
)

// A Result is what one driver made of one task.
type Result struct {
	Outcome Outcome
	// Misled says that the usual way was Wrong, even if another way then completed the task.
	Misled bool
	// Err is why the driver stopped, or what it could not confirm.
	Err error
	// Bytes counts the text of the answers.
	Bytes int
	// Opening is the part of Time that the first call took, which loads the page.
	Time, Opening time.Duration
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
	// page is what the last call showed, and seen what all calls did.
	page, seen string
}

// Do opens the page and does the task there. It does not check the result.
func (d *Driver) Do(url string, task Task) Result {
	r := &run{Driver: d, queue: d.open(url)}
	start := time.Now()
	r.Err = r.steps(task.steps)
	r.Time = time.Since(start)
	if r.Err != nil {
		r.Outcome = Failed
	}
	return r.Result
}

func (r *run) steps(steps []step) error {
	for _, s := range steps {
		var err error
		if s.verb == read {
			err = r.look(s.text, func() bool { return len(r.queue) == 0 && strings.Contains(r.page, s.text) })
		} else {
			err = r.step(s)
		}
		if err != nil {
			return err
		}
	}
	return r.flush()
}

func (r *run) step(s step) error {
	var refs [2]string
	for i, t := range []target{s.on, s.to} {
		if t == (target{}) {
			continue
		}
		err := r.look(t.name, func() bool {
			refs[i] = r.find(t, s.verb == fill)
			return refs[i] != "" || r.viewport && r.seen != "" && (s.verb >= clickAt || s.way == byKeys && s.x > 0)
		})
		if err != nil {
			return err
		}
	}
	calls := r.act(s, refs[0], refs[1])
	if calls == nil {
		return errors.New("the server has no tool for this step")
	}
	r.queue = append(r.queue, calls...)
	if s.opens {
		r.known, r.seen = nil, ""
	}
	return nil
}

// look looks at the page until found is true: at all of a page that is new, and later for the text. Only the
// bytes of the last look count, so a server loses nothing by answering before the page is ready, or by a
// lean outline that was not enough.
func (r *run) look(text string, found func() bool) error {
	if found() {
		return nil
	}
	ways := r.looks(text)
	if r.seen == "" {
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
	return fmt.Errorf("no answer shows %q", text)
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
		r.Opening = cmp.Or(r.Opening, time.Since(start))
		size = len(answer.Text)
		r.Bytes += size
		if len(r.Transcript) < 10_000 {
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
	r.seen += r.page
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

// find returns the ref of the element that fits best, or else a selector for text that was seen without a ref.
// Among equals it takes the one seen last. If strict is set, the element must have one of the roles.
func (r *run) find(t target, strict bool) (ref string) {
	best, follows := 0, t.after == ""
	for _, e := range r.known {
		hasRole := slices.Contains(strings.Fields(t.roles), e.role)
		score := 0
		switch {
		case !follows:
			follows = e.role == t.after
		case !strings.Contains(e.name, t.name):
		case hasRole && t.after != "":
			return e.ref
		case hasRole && e.name == t.name:
			score = 4
		case hasRole:
			score = 3
		case strict || t.name == "":
		case e.name == t.name:
			score = 2
		default:
			score = 1
		}
		if score > 0 && score >= best {
			best, ref = score, e.ref
		}
	}
	if ref == "" && t.after != "" && follows {
		// The outline has no ref inside the outer element, so that is the best to act on.
		return r.find(target{roles: t.after}, true)
	}
	if ref == "" && t.name != "" && r.byText != nil && strings.Contains(r.seen, `"`+t.name+`"`) {
		return r.byText(t.name)
	}
	return ref
}
