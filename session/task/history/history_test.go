package history

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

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

func TestOutputKeepsItsStartAndItsEndHoweverItIsWritten(t *testing.T) {
	s := open(t)
	const width = 1000
	var all strings.Builder
	for i := range 7000 {
		fmt.Fprintf(&all, "%0*d\n", width-1, i)
	}
	id := api.RunID(0)
	rapid.Check(t, func(t *rapid.T) {
		id++
		defer os.Remove(s.path(id))
		printed := all.String()[:width*rapid.OneOf(rapid.IntRange(0, 7000), rapid.IntRange(2090, 2170)).Draw(t, "lines")]
		// Each piece is written by another daemon.
		for rest := printed; rest != ""; {
			n := min(len(rest), rapid.IntRange(50_000, 3<<20).Draw(t, "piece"))
			out, err := s.Append(id)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := out.Write([]byte(rest[:n])); err != nil {
				t.Fatal(err)
			}
			out.Close()
			rest = rest[n:]
		}
		want := printed
		if len(printed) > HeadBytes+TailBytes {
			head, tail := printed[:HeadBytes/width*width], printed[len(printed)-TailBytes/width*width:]
			want = fmt.Sprintf("%s[… %d bytes of output were not kept …]\n%s", head, len(printed)-len(head)-len(tail), tail)
		}
		if got, err := s.Text(id); got != want {
			t.Fatalf("got %d bytes, want %d: %v", len(got), len(want), err)
		}
		if info, err := os.Stat(s.path(id)); err == nil && info.Size() > headerBytes+HeadBytes+ringBytes {
			t.Fatalf("the file has %d bytes", info.Size())
		}
	})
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
		out, err := s.Append(r.ID)
		if err != nil {
			t.Fatal(err)
		}
		if err := out.file.Truncate(run.size); err != nil {
			t.Fatal(err)
		}
		out.Close()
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
		_, err := os.Stat(s.path(r.ID))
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
