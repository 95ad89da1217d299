package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"thole/internal/api"
	"thole/internal/text"
)

var errNoQuestion = errors.New("the page has changed meanwhile, so nothing was chosen")

// A question is something that a tab asks the user through the editor. A tab has at most one, and drops it when it
// loads another document.
type question struct {
	api.PageQuestion
	// take applies the answer. An error of class [api.CodeUsage] leaves the question open.
	take func(context.Context, api.PageAnswer) error
}

func (t *tab) askLocked(q api.PageQuestion, take func(context.Context, api.PageAnswer) error) {
	t.profile.user.lastQuestion++
	q.ID, q.Title = t.profile.user.lastQuestion, text.Line(text.Shorten(q.Title, 200))
	t.user.question = &question{q, take}
}

// Question answers with the full question that the session's current page is asking the user.
func (b *Browser) Question(_ context.Context, call api.Call, _ api.Target) (api.PageQuestion, error) {
	p := b.profileOf(call.Session)
	b.mu.Lock()
	defer b.mu.Unlock()
	if p.front == nil || p.front.user.question == nil {
		return api.PageQuestion{}, errNoQuestion
	}
	return p.front.user.question.PageQuestion, nil
}

// Answer gives the user's answer to the tab that asked.
func (b *Browser) Answer(ctx context.Context, call api.Call, a api.PageAnswer) (api.None, error) {
	p := b.profileOf(call.Session)
	var t *tab
	var q *question
	b.locked(func() {
		t = p.tabLocked(func(t *tab) bool { return t.user.question != nil && t.user.question.ID == a.ID })
		if t != nil {
			q = t.user.question
		}
	})
	if q == nil && a.Cancel {
		return api.None{}, nil
	} else if q == nil {
		return api.None{}, errNoQuestion
	}
	ctx, cancel := b.whileAnswering(ctx, t, loadLimit)
	defer cancel()
	err := q.take(ctx, a)
	b.locked(func() {
		if t.user.question == q && api.CodeOf(err) != api.CodeUsage {
			t.user.question = nil
		}
	})
	// The page's handler of the change may have opened a dialog.
	if a.Cancel || errors.Is(err, errDialog) {
		err = nil
	}
	return api.None{}, err
}

// pathsOf returns the local paths of the files in the user's answer. It first stores any file that was sent from
// another machine.
func (p *profile) pathsOf(files []api.PageFile) (paths []string, _ error) {
	for _, f := range files {
		if !f.Sent {
			if _, err := os.Stat(f.Path); err != nil || !filepath.IsAbs(f.Path) {
				return nil, api.Errorf(api.CodeUsage, "there is no file %s", text.Line(f.Path))
			}
			paths = append(paths, f.Path)
			continue
		}
		// The page does not read the file until it uploads it, so the copy stays until the session closes.
		dir, err := os.MkdirTemp(read(p.b, func() string { return p.files }), "upload-")
		if err != nil {
			return nil, fmt.Errorf("storing the file: %w", err)
		}
		path, err := createNew(dir, filepath.Base(f.Path), f.Data)
		if err != nil {
			return nil, fmt.Errorf("storing the file: %w", err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}
