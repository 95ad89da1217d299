package checkpoint

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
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
			return fs.SkipDir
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
		found[path[len(top)+1:]] = fmt.Sprintf("%v %q %q", info.Mode()&0o100, target, data)
		return err
	}))
	return found
}

// TestRestoreGivesTheRecordedFiles makes random changes, and compares each restore with what was on the disk.
// PROPERTY_SEED and PROPERTY_STEPS choose another or a longer run.
func TestRestoreGivesTheRecordedFiles(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	seed, _ := strconv.ParseUint(os.Getenv("PROPERTY_SEED"), 10, 64)
	steps, _ := strconv.Atoi(os.Getenv("PROPERTY_STEPS"))
	random, ctx := rand.New(rand.NewPCG(seed, 1)), t.Context()
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	sh := func(script string) {
		cmd := exec.CommandContext(ctx, "sh", "-ec", script)
		cmd.Dir = top
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
	}
	sh(`git init -q -b main; git config user.name T; git config user.email t@example.com
		echo '* text=auto' >.gitattributes; echo '*.log' >.gitignore; echo 1 >forced.log; echo 1 >a; echo mine >ignored.log; echo K=1 >.env
		git init -q sub; git -C sub -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m s
		git add -f .gitattributes .gitignore forced.log a sub; git commit -qm one
		git checkout -qb work; echo 2 >a; git commit -qam two; git checkout -q main; echo 3 >a; git commit -qam three
		git checkout -q work; ! git rebase main`)
	st := New(Options{
		Root: t.TempDir(), Log: slog.Default(), Publish: func(api.Event) {}, Go: func(func(context.Context)) {},
		Secret: func(paths ...string) bool { return strings.HasSuffix(paths[0], ".env") },
		Refuse: func(context.Context, api.Call, []string) error { return nil }, Restored: func(api.SessionID, string, []string, []string) {},
	})
	call := api.Call{Session: api.Session{ID: 1, Dir: top}}
	f, err := st.folder(call.Session)
	must(t, err)
	names := []string{"a", "a/b", "a/b/c", "d/e", "d", "forced.log", "-x y", "new\nline\r", "é\"\\*", ":(top)z"}
	free := func() string {
		name := names[random.IntN(len(names))]
		if blocker := f.obstacle(name); blocker != "" {
			must(t, os.Remove(filepath.Join(top, blocker)))
		}
		path := filepath.Join(top, name)
		must(t, os.RemoveAll(path))
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		return path
	}
	recorded := map[int]map[string]string{}
	for step := range max(steps, 120) {
		switch random.IntN(12) {
		case 0, 1, 2:
			content := fmt.Sprint(random.IntN(3), []string{"\n", "\r\n", "\x00\xff"}[random.IntN(3)])
			must(t, os.WriteFile(free(), []byte(content), []fs.FileMode{0o644, 0o755}[random.IntN(2)]))
		case 3:
			must(t, os.Symlink([]string{"nowhere", "sub"}[random.IntN(2)], free()))
		case 4:
			to := free()
			if from := names[random.IntN(len(names))]; f.obstacle(from) == "" && filepath.Base(to) != "forced.log" {
				_ = os.Rename(filepath.Join(top, from), to) // It may not exist.
			}
		case 5:
			// This is what a kill in the middle of a snapshot leaves.
			must(t, os.WriteFile(f.path("index.lock"), nil, 0o600))
			_ = os.Chtimes(f.path("index"), time.Now(), time.Now()) // There is none before the first snapshot.
		case 6:
			sh("git add -- .gitattributes; git gc -q --prune=now")
			if len(recorded) > 0 {
				must(t, f.prune(ctx, maxBytes, time.Now().Add(time.Hour)))
			}
		case 7, 8:
			c, err := st.Save(ctx, call, api.CheckpointSaveParams{})
			must(t, err)
			recorded[c.ID] = contents(t, top)
			if listed, _ := st.Git(ctx, call.Session, "ls-tree", c.Tree, ".env", "ignored.log"); listed != "" {
				t.Fatalf("step %d recorded %s", step, listed)
			}
		default:
			list, err := st.Of(1)
			must(t, err)
			if len(list) == 0 {
				continue
			}
			id, before, userIndex := list[random.IntN(len(list))].ID, contents(t, top), stamp(top+"/.git/index")
			result, err := st.Restore(ctx, call, api.CheckpointParams{ID: id})
			must(t, err)
			recorded[result.Undo] = before
			if got := contents(t, top); !maps.Equal(got, recorded[id]) || stamp(top+"/.git/index") != userIndex {
				t.Fatalf("step %d, checkpoint %d:\n got %q\nwant %q", step, id, got, recorded[id])
			}
		}
	}
}
