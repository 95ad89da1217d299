package agent

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/git"
	"thole/internal/store"
)

// fakeSessions gives each checkout a session. A session's id is its place in the list, from 1.
type fakeSessions struct{ dirs []string }

func (f *fakeSessions) Get(id api.SessionID) (api.Session, bool) {
	if id == 0 || f.dirs[id-1] == "" {
		return api.Session{}, false
	}
	return api.Session{ID: id, Dir: f.dirs[id-1], Name: filepath.Base(f.dirs[id-1])}, true
}

func (f *fakeSessions) At(dir string) (api.Session, bool) {
	return f.Get(api.SessionID(slices.Index(f.dirs, dir) + 1))
}

func (f *fakeSessions) Open(_ context.Context, dir, _ string) (api.Session, error) {
	if !slices.Contains(f.dirs, dir) {
		f.dirs = append(f.dirs, dir)
	}
	s, _ := f.At(dir)
	return s, nil
}

func (f *fakeSessions) ForDir(ctx context.Context, dir string) (api.Session, error) {
	folder, _, err := f.FolderOf(dir)
	if err != nil {
		return api.Session{}, err
	}
	return f.Open(ctx, folder, "")
}

func (*fakeSessions) FolderOf(dir string) (string, bool, error) {
	_, err := os.Stat(dir)
	checkout, ok := git.Find(dir)
	return cmp.Or(checkout.Top, dir), ok, err
}

func (*fakeSessions) IsWide(dir string) bool { return dir == "/" }

// TestSessionOf begins a conversation in the worktree "own", and then takes the steps of each case:
//
//	add DIR        git adds a worktree          open DIR, close DIR   the user opens or closes a session
//	made DIR       the agent made that session  remove DIR            the folder is deleted
//	restart        a new daemon takes over      call, mcp, anywhere   a call from DIR, and the session or error that it must get
func TestSessionOf(t *testing.T) {
	for name, steps := range map[string][]string{
		"a folder of no session":               {"call . own"},
		"another project":                      {"call other !another", "anywhere other own", "call own own"},
		"the main checkout":                    {"call shop !another"},
		"a worktree that is older":             {"call old !another"},
		"a worktree that it added":             {"add new", "call new new", "call own !another"},
		"a new worktree that the user opened":  {"add new", "open new", "call new !another"},
		"a session that it made":               {"add new", "open new", "made new", "call new new"},
		"an MCP server follows its agent":      {"add new", "call new new", "mcp own new"},
		"a subagent's worktree does not move":  {"add shop/.claude/worktrees/agent-1", "call shop/.claude/worktrees/agent-1 agent-1", "call own own"},
		"a new daemon":                         {"restart", "call other !another", "call own own"},
		"closed with its folder left in place": {"close own", "call own own"},
		"closed and removed":                   {"close own", "remove own", "call . !gone", "call shop !gone"},
		"back after its new session is closed": {"add new", "call new new", "close new", "remove new", "call own own"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			root, err := filepath.EvalSymlinks(t.TempDir())
			must(err)
			sh := func(script string) {
				cmd := exec.Command("sh", "-ec", script)
				cmd.Dir, cmd.Env = root, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%s: %v: %s", script, err, out)
				}
			}
			sh(`git init -q --template= other; git init -q --template= shop; cd shop
				git -c user.name=test -c user.email=test@example.com -c maintenance.auto=false commit -q --allow-empty -m first
				git worktree add -q ../old; git worktree add -q ../own`)
			db, err := store.Open(t.Context(), root+"/db")
			must(err)
			defer db.Close()
			sessions := &fakeSessions{}
			options := Options{DB: db, Bus: &events.Bus{}, Log: slog.Default(), Sessions: sessions}
			r, err := Open(t.Context(), options)
			must(err)

			for _, step := range append([]string{"call own own"}, steps...) {
				words := append(strings.Fields(step), "")
				dir := filepath.Join(root, words[1])
				caller := api.Caller{Agent: "Codex", Conversation: "one", Dir: dir, Via: api.ViaCLI}
				switch words[0] {
				case "add":
					// A file's time may lag behind the clock, so the worktree is dated well after the agent began.
					sh("git -C shop worktree add -q --detach " + dir + "; touch -t 209901010000 shop/.git/worktrees/" + filepath.Base(dir) + "/*")
				case "open":
					_, err = sessions.Open(t.Context(), dir, "")
				case "close":
					sessions.dirs[slices.Index(sessions.dirs, dir)] = ""
				case "remove":
					err = os.RemoveAll(dir)
				case "made":
					r.Made(Identity{}, caller, api.Session{Dir: dir})
				case "restart":
					r, err = Open(t.Context(), options)
				default:
					if words[0] == "mcp" {
						caller.Via = api.ViaMCP
					}
					s, refused := r.SessionOf(t.Context(), Identity{}, Request{Caller: caller, Anywhere: words[0] == "anywhere",
						First: func() (api.Session, error) { return sessions.ForDir(t.Context(), dir) }})
					want, fails := strings.CutPrefix(words[2], "!")
					if fails != (refused != nil) || fails && !strings.Contains(refused.Error(), want) || !fails && s.Name != want {
						t.Errorf("%s: got the session %q and the error %v", step, s.Name, refused)
					}
				}
				must(err)
			}
		})
	}
}
