package browser

import (
	"errors"
	"slices"
	"strings"
)

// effects are the documents in which an action expects something to happen. See page/effects.js.
type effects struct {
	*turn
	documents []*world
}

// expecting is like [world.call], for an operation that records what the action should do to the page. [effects.check]
// verifies that afterwards.
func (e *effects) expecting(w *world, result any, operation string, args ...any) error {
	first := !slices.Contains(e.documents, w)
	if first {
		e.documents = append(e.documents, w)
	}
	return w.call(e.ctx, result, "expecting", append([]any{first, operation}, args...)...)
}

// check returns an error if an expected effect is missing. A document that has gone is not asked.
func (e *effects) check() error {
	var failures []string
	for _, w := range e.documents {
		if !read(e.b, func() bool { return e.worlds[w.frame] == w && !e.navigating }) {
			continue
		}
		var outcomes []struct{ Failure, Note string }
		err := w.call(e.ctx, &outcomes, "outcomes")
		if err != nil && !errors.Is(err, errChanged) {
			return err
		}
		for _, each := range outcomes {
			if each.Failure != "" {
				failures = append(failures, each.Failure)
			} else {
				e.note("%s", each.Note)
			}
		}
	}
	e.documents = nil
	if len(failures) > 0 {
		return missingEffectError(strings.Join(failures, "; "))
	}
	return nil
}

// A missingEffectError says that an action was carried out, but did not do what it should have.
type missingEffectError string

func (e missingEffectError) Error() string { return string(e) }
