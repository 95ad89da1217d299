package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	stepsName     = "browser_steps"
	browserPrefix = "browser_"
	maxSteps      = 50
)

// stepsTool has no route of its own: each step is dispatched as the tool that it names.
func stepsTool() Tool {
	step := Schema{Type: "object", Required: []string{"do"}, Properties: map[string]Schema{"do": {Type: "string"}}}
	return Tool{
		Name: stepsName, Effect: Destroys | Reaches,
		Description: `Run browser tools in order, until one fails. A step is {"do":"click", and that tool's arguments}. ` +
			`Any ref can be a name: button "Save". Answers with the net change, unless quiet.`,
		Arguments: Schema{Type: "object", Required: []string{"steps"}, Properties: map[string]Schema{
			"steps": {Type: "array", Items: &step}, "quiet": {Type: "boolean"},
		}},
	}
}

// A step is a checked call of a browser tool.
type step struct {
	tool   Tool
	params []byte
}

// parseSteps checks every step, so that a mistake in a late one does not leave the work half done.
func parseSteps(params []byte) (steps []step, quiet bool, err error) {
	var p struct {
		Steps []json.RawMessage
		Quiet bool
	}
	if json.Unmarshal(params, &p) != nil || len(p.Steps) == 0 || len(p.Steps) > maxSteps {
		return nil, false, fmt.Errorf("steps must be an array of 1 to %d objects, and quiet true or false", maxSteps)
	}
	tools := slices.Concat(browserTools(), frontEndTools())
	steps = make([]step, len(p.Steps))
	for i, arguments := range p.Steps {
		steps[i], err = parseStep(tools, arguments)
		if err != nil {
			return nil, false, fmt.Errorf("no step ran, since step %d is wrong: %w", i+1, err)
		}
	}
	return steps, p.Quiet, nil
}

func parseStep(tools []Tool, arguments json.RawMessage) (step, error) {
	var named struct{ Do string }
	_ = json.Unmarshal(arguments, &named) // Anything but an object with a string names no tool.
	i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == browserPrefix+strings.TrimPrefix(named.Do, browserPrefix) })
	if i < 0 {
		return step{}, errors.New(`"do" must name another browser tool, such as navigate, click, type or wait_for`)
	}
	t := tools[i]
	params, err := t.params(arguments)
	if err != nil {
		return step{}, err
	}
	var given map[string]any
	_ = json.Unmarshal(params, &given) // It was just encoded.
	for name, value := range given {
		word, _ := value.(string)
		if allowed := t.Arguments.Properties[name].Enum; word != "" && len(allowed) > 0 && !slices.Contains(allowed, word) {
			return step{}, fmt.Errorf("%s must be one of %s", name, strings.Join(allowed, ", "))
		}
	}
	return step{t, params}, t.check(params)
}

// runSteps runs the steps until one fails. Only the last one to run shows the page.
func runSteps(ctx context.Context, params []byte, run func(context.Context, Tool, []byte) (api.Content, error)) (api.Content, []api.Content, error) {
	steps, quiet, err := parseSteps(params)
	if err != nil {
		return api.Content{}, nil, err
	}
	var all joinedAnswer
	var images []api.Content
	whole := false
	for i, s := range steps {
		place := api.BrowserStep{Preceded: i > 0, Followed: i < len(steps)-1, Quiet: quiet}
		content, err := run(api.WithStep(ctx, place), s.tool, s.params)
		if errors.Is(err, context.Canceled) {
			return api.Content{}, nil, err
		}
		if err != nil {
			cause, rest, _ := strings.Cut(err.Error(), "\n")
			all.add("", rest)
			return api.Content{}, nil, fmt.Errorf("step %d (%s) failed%s: %s", i+1, strings.TrimPrefix(s.tool.Name, browserPrefix),
				progressOf(i, len(steps)), strings.TrimSpace(cause+"\n"+all.String()))
		}
		label := ""
		if place.Followed {
			label = fmt.Sprintf("Step %d: ", i+1)
		}
		all.add(label, content.Text)
		whole = whole || content.Whole
		if content.Image != nil {
			images = append(images, content)
		}
	}
	return api.Content{Text: cmp.Or(all.String(), "Done."), Whole: whole}, images, nil
}

// progressOf describes which other steps ran. failed is the index of the step that failed.
func progressOf(failed, total int) (said string) {
	if failed == 1 {
		said = " after step 1 ran"
	} else if failed > 1 {
		said = fmt.Sprintf(" after steps 1-%d ran", failed)
	}
	if failed < total-1 {
		said += ", and no later step ran"
	}
	return said
}

// A joinedAnswer holds the answers of several steps, with all of the pages' text inside one pair of [api.PageTag] tags.
type joinedAnswer struct{ page, notes []string }

// add splits a step's answer into the page's text and Thole's notes. It puts the label before the page's text, and
// before each note.
func (j *joinedAnswer) add(label, answer string) {
	before, rest, _ := strings.Cut(answer, pageOpening)
	page, after, _ := strings.Cut(rest, pageClosing)
	if page != "" {
		j.page = append(j.page, label+page)
	}
	for note := range strings.SplitSeq(before+after, "\n") {
		if note != "" {
			j.notes = append(j.notes, label+note)
		}
	}
}

func (j *joinedAnswer) String() string {
	notes := text.Elide(strings.Join(j.notes, "\n"), api.MaxAnswer/2)
	if len(j.page) == 0 {
		return notes
	}
	return strings.TrimSpace(pageOpening + strings.Join(j.page, "\n") + pageClosing + "\n" + notes)
}
