package checkpoint

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"thole/internal/api"
	"thole/internal/files"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// contents describes each file and link below top, apart from git's records.
func contents(t *testing.T, top string) map[string]string {
	found := map[string]string{}
	must(t, filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error {
		if d.Name() == ".git" {
			return map[bool]error{true: fs.SkipDir}[d.IsDir()]
		}
		if err != nil || d.IsDir() {
			return err
		}
		info, err := d.Info()
		target, _ := os.Readlink(path)
		var data []byte
		if target == "" {
			data, _ = os.ReadFile(path)
		}
		found[path] = fmt.Sprintf("%v %q %q", info.Mode()&0o100, target, data)
		return err
	}))
	return found
}

// A shop is a repository with a store for its one session.
type shop struct {
	*Store
	t    *testing.T
	top  string
	call api.Call
}

func openShop(t *testing.T, root, top string) *shop {
	return &shop{t: t, top: top, call: api.Call{Session: api.Session{ID: 1, Dir: top}}, Store: New(Options{
		Root: root, Log: slog.Default(), Publish: func(api.Event) {}, Go: func(func(context.Context)) {},
		Secret: func(paths ...string) bool { return strings.HasSuffix(paths[0], ".env") },
		Refuse: func(context.Context, api.Call, []string) error { return nil }, Restored: func(api.SessionID, string, []string, []string) {},
	})}
}

// newShop runs the script in a new repository. A script can call `module PATH` to add a submodule with the file m.
func newShop(t *testing.T, script string) *shop {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	s := openShop(t, t.TempDir(), top)
	s.sh("git init -q -b main\n" + script)
	return s
}

func (s *shop) sh(script string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "sh", "-ec", `export GIT_CONFIG_GLOBAL=/dev/null EMAIL=t@example.com GIT_AUTHOR_NAME=T GIT_COMMITTER_NAME=T
		commit() { git add -A; git commit -qm c "$@"; }
		module() { git init -q "$1"; (cd "$1"; echo 1 >m; commit); git submodule -q add "./$1" "$1"; git submodule -q absorbgitdirs 2>/dev/null; }
		`+script)
	cmd.Dir = s.top
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (s *shop) save() api.Checkpoint {
	s.t.Helper()
	c, err := s.Save(s.t.Context(), s.call, api.CheckpointSaveParams{})
	must(s.t, err)
	return c
}

func (s *shop) restore(id int, paths ...string) api.CheckpointRestored {
	s.t.Helper()
	result, err := s.Restore(s.t.Context(), s.call, api.CheckpointParams{ID: id, Paths: paths})
	must(s.t, err)
	return result
}

func (s *shop) prune(limit int64) {
	must(s.t, s.with(s.t.Context(), s.call.Session, func(f *folder) error { return f.prune(s.t.Context(), limit, time.Now().Add(time.Hour)) }))
}

// killer stands in for git. It kills its process group at one of the commands, or at one of the files that a restore reads.
const killer = `#!/bin/sh
step() { echo >>"$0.count"; [ $(wc -l <"$0.count") -lt "$KILL_AT" ] || kill -9 0; }
case "$KILL_IN $*" in
"files "*" --batch") while read -r id; do step; echo "$id"; done | "$REAL_GIT" "$@"; exit;;
commands*) step;;
esac
exec "$REAL_GIT" "$@"
`

// killedRestore restores in another process, and reports whether that was killed before the end.
func (s *shop) killedRestore(id int, in string, at int) bool {
	bin := s.t.TempDir()
	program, err := exec.LookPath("git")
	must(s.t, err)
	// A file that this process writes could be held open by another test's child, and would then not start.
	s.sh("cat >" + bin + "/git <<'EOF'\n" + killer + "EOF\nchmod +x " + bin + "/git")
	cmd := exec.CommandContext(s.t.Context(), os.Args[0], "-test.run=^TestRestoreGivesTheRecordedFiles$", s.Root, s.top, strconv.Itoa(id))
	cmd.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "REAL_GIT="+program, "KILL_IN="+in, fmt.Sprint("KILL_AT=", at))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != -1 {
		s.t.Fatalf("%v: %s", err, out)
	}
	return err != nil
}

// TestRestoreGivesTheRecordedFiles makes random changes, and compares each restore with what was on the disk.
// PROPERTY_SEED and PROPERTY_STEPS choose another or a longer run.
func TestRestoreGivesTheRecordedFiles(t *testing.T) {
	if os.Getenv("KILL_AT") != "" {
		id, _ := strconv.Atoi(flag.Arg(2))
		openShop(t, flag.Arg(0), flag.Arg(1)).restore(id)
		return
	}
	t.Parallel()
	seed, _ := strconv.ParseUint(os.Getenv("PROPERTY_SEED"), 10, 64)
	steps, _ := strconv.Atoi(os.Getenv("PROPERTY_STEPS"))
	for i, conversion := range []string{
		`printf '* text=auto\nd/* text eol=crlf\nsub ident\n' >.gitattributes`,
		`git config core.autocrlf true; git config core.safecrlf warn; touch .gitattributes`,
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			s := newShop(t, conversion+`
				echo '*.log' >.gitignore; echo 1 >forced.log; echo 1 >a; module sub; git add -f forced.log; commit
				git -C sub config core.autocrlf input; echo mine >ignored.log; echo K=1 >.env; echo K=2 >sub/.env
				git checkout -qb work; echo 2 >a; git commit -qam two; git checkout -q main; echo 3 >a; git commit -qam three
				git checkout -q work; git rebase main || test -d .git/rebase-merge`)
			s.walk(rand.New(rand.NewPCG(seed, uint64(i))), max(steps, 70))
		})
	}
}

func (s *shop) walk(random *rand.Rand, steps int) {
	t, top := s.t, s.top
	f, err := s.folder(s.call.Session)
	must(t, err)
	names := []string{"a", "a/b", "a/b/c", "d/e", "d", "forced.log", "-x y", "new\nline\r", "é\"\\*", ":(top)z", ".thole-x", "sub/m", "sub/m/n", "sub/o"}
	free := func() string {
		name := names[random.IntN(len(names))]
		if blocker := files.Obstacle(f.Top, name); blocker != "" {
			must(t, os.Remove(filepath.Join(top, blocker)))
		}
		path := filepath.Join(top, name)
		must(t, os.RemoveAll(path))
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		return path
	}
	recorded := map[int]map[string]string{s.save().ID: contents(t, top)}
	restore := func(id int) {
		before, records := contents(t, top), contents(t, top+"/.git/.")
		result := s.restore(id)
		if got := contents(t, top); !maps.Equal(got, recorded[id]) || result.Left != nil {
			t.Fatalf("checkpoint %d left %q:\n got %q\nwant %q", id, result.Left, got, recorded[id])
		}
		if len(records) == 0 || !maps.Equal(records, contents(t, top+"/.git/.")) {
			t.Fatal("a restore changed git's own folder")
		}
		recorded[result.Undo] = before
	}
	for range steps {
		id := slices.Sorted(maps.Keys(recorded))[random.IntN(len(recorded))]
		switch random.IntN(16) {
		case 0, 1, 2, 3, 4, 5:
			content := fmt.Sprint(random.IntN(3), []string{"\n", "\r\n", "\r\nmixed\n", "\x00\xff"}[random.IntN(4)])
			must(t, os.WriteFile(free(), []byte(content), []fs.FileMode{0o644, 0o755}[random.IntN(2)]))
		case 6:
			must(t, os.Symlink([]string{"nowhere", "sub"}[random.IntN(2)], free()))
		case 7, 8:
			to := free()
			if from := names[random.IntN(len(names))]; files.Obstacle(f.Top, from) == "" && filepath.Base(to) != "forced.log" {
				_ = os.Rename(filepath.Join(top, from), to) // It may not exist.
			}
		case 9:
			s.sh("git add -- .gitattributes; git gc -q --prune=now")
			s.prune(maxBytes)
		case 10, 11:
			c := s.save()
			recorded[c.ID] = contents(t, top)
			if listed, _ := s.Git(t.Context(), s.call.Session, "ls-tree", c.Tree, ".env", "ignored.log"); listed != "" {
				t.Fatalf("checkpoint %d has %s", c.ID, listed)
			}
		case 12, 13:
			restore(id)
		default:
			before := contents(t, top)
			was, _ := s.Of(1) // The next call reports an error.
			if random.IntN(2) == 0 {
				s.killedRestore(id, "files", 1+random.IntN(3))
			} else {
				s.killedRestore(id, "commands", 1+random.IntN(24))
			}
			list, err := s.Of(1)
			must(t, err)
			if last := list[len(list)-1].ID; last != was[len(was)-1].ID {
				recorded[last] = before
				restore([]int{last, id}[random.IntN(2)])
				restore(last)
			} else if !maps.Equal(before, contents(t, top)) {
				t.Fatal("a restore changed files before it had taken its checkpoint")
			}
		}
	}
	t.Log(len(recorded), "checkpoints;", strings.TrimSpace(s.sh("ls -d .git/rebase-merge")), "is still there")
}
