package session

import (
	"log/slog"
	"testing"

	"thole/internal/api"
	"thole/internal/events"
)

func TestAStoredSessionAroundABareRepositoryJoinsItsProject(t *testing.T) {
	f := newFixture(t)
	f.sh(`git clone -q --bare shop blog/.bare; echo 'gitdir: ./.bare' >blog/.git`)
	// This is how earlier releases stored it.
	old := api.Session{Dir: f.root + "/blog", Kind: api.KindMain, Project: projectAt(f.root + "/blog")}
	old, err := f.saveLocked(t.Context(), old, bind(old), api.EventSessionOpened)
	f.must(err)

	next, err := Load(t.Context(), f.db, &events.Bus{}, f.watcher, slog.Default())
	f.must(err)
	got, err := next.ForDir(t.Context(), old.Dir)
	f.must(err)
	if want := (api.Project{Name: "blog", Dir: f.root + "/blog/.bare"}); got.ID != old.ID || got.Project != want {
		t.Errorf("got %+v, want session %d in %+v", got, old.ID, want)
	}
}
