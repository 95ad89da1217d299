// Package review compares a session's files with what came before, keeps or undoes the differences, and holds the
// review comments until they are sent to the agent.
//
// A session's comments are one JSON file, named by the session's id. So they come back with a restored
// session even if the store was lost.
package review

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/files"
	"thole/internal/paths"
)

// Comments holds the comments of every session.
type Comments struct {
	dir string
	bus *events.Bus

	// mu makes each change of a file one step.
	mu sync.Mutex
	// counts has the number of comments in each file that has not changed since it was counted.
	counts map[api.SessionID]int
}

// New returns the comments that are kept in dir.
func New(dir string, bus *events.Bus) *Comments {
	return &Comments{dir: dir, bus: bus, counts: map[api.SessionID]int{}}
}

func (c *Comments) file(id api.SessionID) string {
	return filepath.Join(c.dir, fmt.Sprint(id, ".json"))
}

// ledgerDir is the folder of a session's [ledger].
func (c *Comments) ledgerDir(id api.SessionID) string {
	return filepath.Join(c.dir, fmt.Sprint(id, ".reviewed"))
}

func sortComments(comments []api.Comment) {
	slices.SortStableFunc(comments, func(a, b api.Comment) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.StartLine-b.StartLine) })
}

// Of returns a session's comments, by file and then by line.
func (c *Comments) Of(s api.Session) ([]api.Comment, error) {
	comments := []api.Comment{}
	data, err := os.ReadFile(c.file(s.ID))
	if errors.Is(err, fs.ErrNotExist) {
		return comments, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &comments)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the review comments in %s: %w", c.file(s.ID), err)
	}
	for i, comment := range comments {
		if !filepath.IsAbs(comment.Path) {
			comments[i].Path = filepath.Join(s.Dir, comment.Path)
		}
	}
	return comments, nil
}

// Count returns how many comments a session has. The overview asks this of every session at each change,
// so the answer is remembered. A damaged file counts as none, and is reported when the comments are listed.
func (c *Comments) Count(s api.Session) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.counts[s.ID]; !known {
		if comments, err := c.Of(s); err == nil {
			c.counts[s.ID] = len(comments)
		}
	}
	return c.counts[s.ID]
}

// put stores comments as they are given.
func (c *Comments) put(s api.Session, p api.PutCommentsParams) ([]api.Comment, error) {
	return c.change(s, func(all []api.Comment) []api.Comment {
		for _, comment := range p.Comments {
			i := slices.IndexFunc(all, func(old api.Comment) bool { return old.ID == comment.ID })
			switch {
			case p.Moved && i >= 0:
				all[i].StartLine, all[i].EndLine = comment.StartLine, comment.EndLine
			case p.Moved:
			case i >= 0:
				all[i] = normalised(comment)
			default:
				all = append(all, normalised(comment))
			}
		}
		return slices.DeleteFunc(all, func(comment api.Comment) bool { return comment.Text == "" })
	})
}

// normalised gives a comment an id, trims its text, and resolves links in its folder, since sessions use real
// paths.
func normalised(comment api.Comment) api.Comment {
	comment.ID, comment.Text = cmp.Or(comment.ID, rand.Text()), strings.TrimSpace(comment.Text)
	if folder, err := files.RealPath(filepath.Dir(comment.Path)); err == nil {
		comment.Path = filepath.Join(folder, filepath.Base(comment.Path))
	}
	return comment
}

// Delete is [api.CommentDelete].
func (c *Comments) Delete(_ context.Context, call api.Call, p api.DeleteCommentsParams) ([]api.Comment, error) {
	return c.change(call.Session, func(all []api.Comment) []api.Comment {
		return slices.DeleteFunc(all, func(comment api.Comment) bool {
			unedited := func(seen api.Comment) bool { return seen.ID == comment.ID && seen.Text == comment.Text }
			return slices.Contains(p.IDs, comment.ID) || slices.ContainsFunc(p.IfUnedited, unedited)
		})
	})
}

// Move gives the comments of a closed session to the session that takes its place.
func (c *Comments) Move(from, to api.Session) error {
	// The ledger has relative paths. In a session that surrounds this one, they would name the wrong files.
	isNested := from.Dir != to.Dir && paths.Within(to.Dir, from.Dir)
	if !isNested && files.Exists(c.ledgerDir(from.ID)) && !files.Exists(c.ledgerDir(to.ID)) {
		if err := os.Rename(c.ledgerDir(from.ID), c.ledgerDir(to.ID)); err != nil {
			return err
		}
	}
	comments, err := c.Of(from)
	if err != nil || len(comments) == 0 || from.ID == to.ID {
		return err
	}
	if _, err := c.put(to, api.PutCommentsParams{Comments: comments}); err != nil {
		return err
	}
	return c.Erase(from.ID)
}

// Erase deletes the comments and the ledger of a closed session that can no longer be restored.
func (c *Comments) Erase(id api.SessionID) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return errors.Join(c.eraseLocked(id), os.RemoveAll(c.ledgerDir(id)))
}

func (c *Comments) eraseLocked(id api.SessionID) error {
	delete(c.counts, id)
	err := os.Remove(c.file(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (c *Comments) change(s api.Session, edit func([]api.Comment) []api.Comment) ([]api.Comment, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, err := c.Of(s)
	if err != nil {
		return nil, err
	}
	after := edit(slices.Clone(before))
	sortComments(after)
	if slices.Equal(before, after) {
		return after, nil
	}
	if err := c.writeLocked(s, after); err != nil {
		return nil, fmt.Errorf("storing the review comments: %w", err)
	}
	c.bus.Publish(api.Event{Type: api.EventCommentsChanged, Session: s.ID})
	return after, nil
}

// writeLocked stores the paths relative to the session, so that they stay right when its folder is renamed.
func (c *Comments) writeLocked(s api.Session, comments []api.Comment) error {
	if len(comments) == 0 {
		return c.eraseLocked(s.ID)
	}
	delete(c.counts, s.ID)
	stored := slices.Clone(comments)
	for i, comment := range stored {
		if relative, ok := paths.Relative(s.Dir, comment.Path); ok {
			stored[i].Path = relative
		}
	}
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	return files.Replace(c.file(s.ID), data, 0o600)
}
