package history

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
	"thole/internal/store"
)

func open(t *testing.T) *Store {
	t.Helper()
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return &Store{DB: db, Dir: t.TempDir()}
}

func TestPruningTakesOldOutputAndKeepsTheRuns(t *testing.T) {
	s, now := open(t), time.Now()
	for _, run := range []struct {
		age  time.Duration
		size int64
	}{{time.Hour, 10}, {time.Hour, KeepBytes - 20}, {KeepFor + time.Hour, 10}, {time.Hour, 10}} {
		r := Record{Run: api.Run{Status: api.RunPassed, Started: now.Add(-run.age), Ended: now.Add(-run.age)}}
		if err := s.Add(t.Context(), &r); err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(os.WriteFile(s.Path(r.ID), nil, 0o600), os.Truncate(s.Path(r.ID), run.size)); err != nil {
			t.Fatal(err)
		}
		if err := s.Update(t.Context(), r); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Prune(t.Context(), now); err != nil {
		t.Fatal(err)
	}
	records, err := s.List(t.Context(), Filter{})
	if err != nil || len(records) != 4 {
		t.Fatal(records, err)
	}
	for _, r := range records {
		_, err := os.Stat(s.Path(r.ID))
		if want := r.ID == 1 || r.ID == 3; r.Pruned != want || os.IsNotExist(err) != want {
			t.Errorf("run %d: pruned %v, file %v", r.ID, r.Pruned, err)
		}
	}
}

func TestEachPageIsReadFromAnIndex(t *testing.T) {
	s := open(t)
	for index, f := range map[string]Filter{
		"runs_project": {Project: "p", Before: 9}, "runs_project_task": {Project: "p", Task: "t"},
		"runs_project_who": {Project: "p", Agent: "a"}, "runs_project_failed": {Project: "p", Status: api.RunFailed},
		"runs_session": {Session: 1}, "runs_session_task": {Session: 1, Task: "t"},
		"runs_session_who": {Session: 1, Agent: "a"}, "runs_session_failed": {Session: 1, Status: api.RunFailed},
		"runs_running": {Status: api.RunRunning},
	} {
		query, args := f.query()
		plan, err := store.All(t.Context(), s.DB, func(step *string) []any { return []any{new(int), new(int), new(int), step} },
			"EXPLAIN QUERY PLAN "+query, args...)
		if err != nil || len(plan) != 1 || !strings.Contains(plan[0]+" ", "INDEX "+index+" ") {
			t.Errorf("%+v: %v, %v; want %s alone", f, plan, err, index)
		}
	}
}
