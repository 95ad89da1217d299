package trust

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/git"
	"thole/internal/project"
	"thole/internal/store"
)

// A fixture is a store with one repository, whose user refuses whatever is asked.
type fixture struct {
	*Store
	t     *testing.T
	shop  api.Project
	asked []string
}

func newFixture(t *testing.T) *fixture {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	f := &fixture{t: t, shop: api.Project{Name: "my shop", Dir: filepath.Join(t.TempDir(), "my shop")}}
	f.Store = &Store{
		DB: db, Bus: &events.Bus{},
		Sessions: func() []api.Session { return []api.Session{{Project: f.shop}} },
		Locate: func(_ context.Context, dir string) (api.Session, error) {
			return api.Session{Project: api.Project{Name: filepath.Base(dir), Dir: dir}}, nil
		},
		Confirm: func(_ context.Context, _ api.Call, action, detail string) error {
			f.asked = append(f.asked, action+": "+detail)
			return errors.New("denied")
		},
	}
	f.git("/", "init", "-b", "main", f.shop.Dir)
	f.commit(f.shop.Dir, "[worktree]\nsetup = 'make'\n[servers.web]\ncommand = 'serve'\nautostart = true\n")
	return f
}

func (f *fixture) git(dir string, args ...string) {
	f.t.Helper()
	if _, err := git.Run(f.t.Context(), dir, append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) commit(dir, config string) {
	f.t.Helper()
	if err := os.WriteFile(filepath.Join(dir, project.ConfigFile), []byte(config), 0o644); err != nil {
		f.t.Fatal(err)
	}
	f.git(dir, "add", ".")
	f.git(dir, "commit", "--allow-empty", "-m", "in "+dir)
}

func (f *fixture) set(trusted bool, confirm ...string) {
	f.t.Helper()
	if _, err := f.Set(f.t.Context(), api.Call{Caller: api.Caller{Via: api.ViaCLI}}, api.TrustParams{Project: f.shop.Name, Trusted: trusted, Confirm: confirm}); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) worktree(from string) string {
	dir := f.t.TempDir()
	f.git(f.shop.Dir, "worktree", "add", "--detach", dir, from)
	return dir
}

// wantGate passes a new session in dir through the gate, which must ask about want, or not at all.
func (f *fixture) wantGate(dir, want string) {
	f.t.Helper()
	f.asked = nil
	config, _ := project.ReadConfig(dir)
	err := f.Gate(f.t.Context(), api.Call{}, api.Session{Project: f.shop, Dir: dir}, config)
	if asked := strings.Join(f.asked, "\n"); (err == nil) != (want == "") || !strings.HasSuffix(asked, want) {
		f.t.Errorf("asked %q and got %v; want it to ask %q", asked, err, want)
	}
}

func TestAProjectIsUntrustedUntilTheUserSaysOtherwise(t *testing.T) {
	f := newFixture(t)
	want := "thole trust set '" + f.shop.Dir + "' trusted"
	for _, trusted := range []bool{true, false} {
		err := f.Require(t.Context(), f.shop)
		if refused := err != nil && strings.HasSuffix(err.Error(), want); refused != trusted {
			t.Errorf("before setting %v: %v", trusted, err)
		}
		f.set(trusted)
	}
	if err := f.Gate(t.Context(), api.Call{}, api.Session{Project: f.shop}, project.Config{}); err == nil || f.asked != nil {
		t.Errorf("an untrusted project's gate gave %v and asked %q", err, f.asked)
	}
}

func TestAWordThatNamesTwoProjectsIsRefused(t *testing.T) {
	f := newFixture(t)
	elsewhere := t.TempDir()
	if err := os.Mkdir(filepath.Join(elsewhere, f.shop.Name), 0o755); err != nil {
		t.Fatal(err)
	}
	_, err := f.Set(t.Context(), api.Call{Caller: api.Caller{Via: api.ViaCLI, Dir: elsewhere}}, api.TrustParams{Project: f.shop.Name, Trusted: true})
	if err == nil || !strings.Contains(err.Error(), "ambiguous") || f.Require(t.Context(), f.shop) == nil {
		t.Errorf("got %v", err)
	}
}

func TestChangedStepsAskEachTime(t *testing.T) {
	f := newFixture(t)
	f.set(true)
	f.wantGate(f.worktree("main"), "")
	f.commit(f.shop.Dir, "[worktree]\nsetup = 'make'\n[servers.web]\ncommand = 'serve'\nautostart = true\nenv = { NODE_OPTIONS = '-r x' }\n")
	for range 2 {
		f.wantGate(f.worktree("main"), `was trusted: autostart web "serve" NODE_OPTIONS="-r x"`)
	}
	f.set(true)
	f.wantGate(f.worktree("main"), "")
}

func TestAStrangersCommitAsks(t *testing.T) {
	f := newFixture(t)
	f.set(true)
	same := "[worktree]\nsetup = 'make'\n"
	pull := f.worktree("main")
	f.commit(pull, same)
	f.wantGate(pull, `checkout has: copy '.env*'; setup "make"`)

	f.commit(f.shop.Dir, same)
	f.git(f.shop.Dir, "switch", "-c", "feature", "main~")
	f.commit(f.shop.Dir, same+"\n")
	f.wantGate(f.worktree("feature"), "")
	f.wantGate(f.worktree("main"), "")
}

func TestPatternsMatchWholeWords(t *testing.T) {
	f := newFixture(t)
	check := func(want map[string]string) {
		t.Helper()
		for command, pattern := range want {
			if got, err := f.Risky(t.Context(), f.shop, "other", command); got != pattern || err != nil {
				t.Errorf("%q matched %q, %v; want %q", command, got, err, pattern)
			}
		}
	}
	check(map[string]string{
		"deploy": "deploy", "Deploy:prod": "deploy", "sh ./scripts/deploy.sh": "deploy", "doDeployProd": "deploy", "do_release": "release",
		"build\nnpm publish": "publish", "test deployment": "", "prerelease": "",
	})
	f.set(true, "db:*", "rm -[rf]")
	f.set(true)
	check(map[string]string{"db:drop": "db:*", "x && rm\t-r y": "rm -[rf]", "rm -i": "", "deploy": ""})
	_, err := f.Set(t.Context(), api.Call{Caller: api.Caller{Via: api.ViaCLI}}, api.TrustParams{Project: f.shop.Name, Confirm: []string{"[z-a]"}})
	if api.CodeOf(err) != api.CodeUsage || f.Require(t.Context(), f.shop) != nil {
		t.Errorf("a bad glob gave %v", err)
	}
}
