// Package history keeps a row in the store for every run, and prunes the files with their output.
package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/store"
)

// A run's row is kept for ever. Its output is removed after KeepFor, or sooner if it and the output of newer runs
// together exceed KeepBytes.
const (
	KeepFor   = 30 * 24 * time.Hour
	KeepBytes = 512 << 20
)

// A Store keeps runs in DB and their output in Dir.
type Store struct {
	DB  *sql.DB
	Dir string
}

// A Record is a run with the details that a listing does not show.
type Record struct {
	api.Run
	ProjectDir string
	Errors     []api.Location
	// HasArgs says that the task was given arguments, so the run may have covered only a part of it.
	HasArgs bool
	// Pruned says that its output is gone.
	Pruned bool
}

// Add stores a run that has just started or been refused, and gives it its id.
func (s *Store) Add(ctx context.Context, r *Record) error {
	err := s.DB.QueryRowContext(ctx, `INSERT INTO runs (project_dir, session_id, session, session_dir, task, command, dir,
		commit_id, agent, who, conversation, door, status, reason, started_at, ended_at, has_args)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		r.ProjectDir, r.SessionID, r.Session, r.SessionDir, r.Task, r.Command, r.Dir, r.Commit, r.Agent, who(r.Agent),
		r.Conversation, r.Via, r.Status, r.Reason, micros(r.Started), micros(r.Ended), r.HasArgs).Scan(&r.ID)
	if err != nil {
		return fmt.Errorf("recording the run: %w", err)
	}
	_ = os.Remove(s.Path(r.ID)) // The file exists only if a store that was lost had a run with this id.
	return nil
}

// Update stores what has been learnt of a run since [Store.Add].
func (s *Store) Update(ctx context.Context, r Record) error {
	found, _ := json.Marshal(r.Errors) // Strings and numbers always encode.
	var kept int64
	if info, err := os.Stat(s.Path(r.ID)); err == nil && r.Status != api.RunRunning {
		kept = info.Size()
	}
	_, err := s.DB.ExecContext(ctx, `UPDATE runs SET pane = ?, status = ?, reason = ?, exit_code = ?, ended_at = ?,
		errors = ?, kept_bytes = ? WHERE id = ?`, r.Pane, r.Status, r.Reason, r.ExitCode, micros(r.Ended), string(found), kept, r.ID)
	return err
}

// SetTree stores the git tree of the files that a run started with, and whether they were edited during the run.
func (s *Store) SetTree(ctx context.Context, id api.RunID, tree string, edited bool) error {
	_, err := s.DB.ExecContext(ctx, `UPDATE runs SET tree = ?, edited = ? WHERE id = ?`, tree, edited, id)
	return err
}

// A Filter selects runs. A zero field selects all.
type Filter struct {
	Project      string
	Session      api.SessionID
	Task         string
	Agent        string // an agent's name, or "user"
	Conversation string
	Status       api.RunStatus
	ID, Before   api.RunID
	Limit        int
}

// List returns the runs that match, newest first.
func (s *Store) List(ctx context.Context, f Filter) ([]Record, error) {
	query, args := f.query()
	records, err := store.All(ctx, s.DB, func(r *Record) []any {
		return []any{&r.ID, &r.ProjectDir, &r.SessionID, &r.Session, &r.SessionDir, &r.Task, &r.Command, &r.Dir, &r.Commit,
			&r.Agent, &r.Conversation, &r.Via, &r.Pane, &r.Status, &r.Reason, &r.ExitCode,
			scanTime{&r.Started}, scanTime{&r.Ended}, store.JSON(&r.Errors), &r.Pruned, &r.Tree, &r.Edited, &r.HasArgs}
	}, query, args...)
	for i := range records {
		records[i].Seconds = Seconds(records[i].Run)
	}
	return records, err
}

func (f Filter) query() (query string, args []any) {
	query = `SELECT id, project_dir, session_id, session, session_dir, task, command, dir, commit_id, agent, conversation,
		door, pane, status, reason, exit_code, started_at, ended_at, errors, kept_bytes < 0, tree, edited, has_args FROM runs WHERE true`
	for _, term := range []struct {
		applies bool
		sql     string
		arg     any
	}{
		{f.Project != "", "project_dir = ?", f.Project},
		{f.Session != 0, "session_id = ?", f.Session},
		{f.Task != "", "task = ?", f.Task},
		{f.Agent != "", "who = ?", who(f.Agent)},
		{f.Conversation != "", "conversation = ?", f.Conversation},
		{f.Status != "", "status = ?", f.Status},
		{f.ID != 0, "id = ?", f.ID},
		{f.Before != 0, "id < ?", f.Before},
	} {
		if term.applies {
			query += " AND " + term.sql
			args = append(args, term.arg)
		}
	}
	query += " ORDER BY id DESC"
	if f.Limit > 0 {
		query += " LIMIT " + strconv.Itoa(f.Limit)
	}
	return query, args
}

// Prune removes the output of the runs that are past [KeepFor] or [KeepBytes].
func (s *Store) Prune(ctx context.Context, now time.Time) error {
	old, err := store.Column[api.RunID](ctx, s.DB, `SELECT id FROM (
		SELECT id, ended_at, sum(kept_bytes) OVER (ORDER BY id DESC) AS total FROM runs WHERE kept_bytes > 0
		) WHERE total > ? OR ended_at < ?`, KeepBytes, micros(now.Add(-KeepFor)))
	if err != nil || len(old) == 0 {
		return err
	}
	for _, id := range old {
		if err := os.Remove(s.Path(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	ids, _ := json.Marshal(old) // Numbers always encode.
	_, err = s.DB.ExecContext(ctx, `UPDATE runs SET kept_bytes = -1 WHERE id IN (SELECT value FROM json_each(?))`, string(ids))
	return err
}

// Seconds returns how long a run took, or has taken so far, to the millisecond.
func Seconds(r api.Run) float64 {
	if r.Ended.IsZero() {
		r.Ended = time.Now()
	}
	return math.Round(r.Ended.Sub(r.Started).Seconds()*1000) / 1000
}

// LastOutput returns when a run last printed, or the zero time.
func (s *Store) LastOutput(id api.RunID) time.Time {
	if info, err := os.Stat(s.Path(id)); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// Path returns the file that has a run's output.
func (s *Store) Path(id api.RunID) string {
	return filepath.Join(s.Dir, strconv.FormatInt(int64(id), 10))
}

// who turns "Claude Code" and "claude-code" into "claude", and no agent into "user".
func who(agent string) string {
	words := strings.FieldsFunc(strings.ToLower(agent), func(r rune) bool { return r == ' ' || r == '-' })
	return append(words, "user")[0]
}

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

type scanTime struct{ into *time.Time }

func (s scanTime) Scan(column any) error {
	if n, _ := column.(int64); n != 0 {
		*s.into = time.UnixMicro(n)
	}
	return nil
}
