// Package upgrade tests that the data stored by each release still opens completely. A release adds its
// own home to testdata with `go test ./test/upgrade -record`. A recorded home is never replaced.
package upgrade

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/output"
	"thole/internal/store"
	"thole/test/harness"
)

var record = flag.Bool("record", false, "add this release's home to testdata")

// stored is the path at which a home was recorded. The test moves the home to a path of the same
// length, so that no file's layout changes.
const stored = "/tmp/thole-stored-home-0001"

// room returns a home whose Thole and project lie in a folder with a path as long as [stored].
func room(t *testing.T) *harness.Home {
	h := harness.New(t)
	h.Dir = h.Root + "/" + strings.Repeat("x", len(stored)-len(h.Root)-1)
	harness.Must(t, os.Mkdir(h.Dir, 0o700))
	h.Env = append(h.Env, "THOLE_HOME="+h.Dir+"/thole")
	return h
}

func relocate(t *testing.T, dir, from, to string) {
	harness.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil || !bytes.Contains(data, []byte(from)) {
			return err
		}
		return os.WriteFile(path, bytes.ReplaceAll(data, []byte(from), []byte(to)), 0)
	}))
}

// use creates one of each kind of thing that Thole stores.
func use(h *harness.Home) {
	h.Write("thole/config/config.toml", "shell = '/bin/sh'\ntrash_days = 3650\n")
	shop := h.Repo("shop", map[string]string{
		"cart.go": "package cart\n", "thole.toml": "[tasks.test]\ncommand = 'echo cart.go:1: no total; exit 3'\n[servers.web]\ncommand = 'echo serving; cat'\n",
	})
	shop.Thole("trust", "set", ".", "trusted", "--confirm", "ship")
	shop.Thole("consent", "grant", "browser")
	fix := shop.In(shop.Thole("session", "new", "fix"))
	fix.Thole("session", "rename", "café")
	fix.With("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=talk-1").Fails(3, "task", "run", "test")
	fix.Thole("share", fix.Write("report.txt", "All is well.\n"), "--note", "Read this")
	fix.Thole("server", "start", "web", "--no-wait")
	harness.Until(h.T, "the server's output", func() bool { return strings.Contains(fix.Thole("server", "logs", "web"), "\nserving") })
	old := shop.In(shop.Thole("session", "new", "old"))
	old.Write("staged.txt", "staged\n")
	old.Git("add", ".")
	old.Git("commit", "-qm", "Unpushed work")
	old.Write("loose.txt", "loose\n")
	shop.Thole("session", "close", "old", "--force")
	h.Thole("daemon", "stop", "--force")
}

// forgetIdentities makes a recorded home identify its folders again when it is opened, because an
// archive cannot preserve their identities.
func forgetIdentities(h *harness.Home) {
	db, err := store.Open(context.Background(), h.Path("thole/data/store.db"))
	harness.Must(h.T, err)
	_, err = db.Exec(`UPDATE trust SET project_id = NULL; UPDATE consent SET project_id = NULL; UPDATE sessions SET project_id = NULL, folder_id = NULL`)
	harness.Must(h.T, errors.Join(err, db.Close()))
}

// check verifies everything that use created, except for a run's output, which is pruned with age.
func check(h *harness.Home) {
	t, shop, fix := h.T, h.In("shop"), h.In("thole/data/worktrees/shop/fix")
	// A run's output is read before the daemon starts, which would prune it for its age.
	if printed, err := output.ReadAll(h.Path("thole/data/runs/1")); printed != "cart.go:1: no total\n" {
		t.Errorf("the run's output is %q: %v", printed, err)
	}
	harness.Contains(t, shop.Thole("session", "list"), "café\tshop\tfix\t"+fix.Dir)
	harness.Contains(t, shop.Thole("trust", "list"), "shop\ttrusted\tship")
	harness.Contains(t, shop.Thole("consent", "list"), "browser")
	harness.Contains(t, shop.Thole("history", "show", "1"), "failed", "Claude Code", "talk-1", "cart.go:1: no total")
	harness.Contains(t, fix.Thole("server", "logs", "web"), "\nserving")
	share := harness.MustCall(fix, api.ShareList, api.Target{})[0]
	harness.Contains(t, share.Note+h.Read(share.Path), "Read this", "All is well.")
	old := shop.In(shop.Thole("session", "restore", "old"))
	harness.Contains(t, old.Git("log", "--oneline")+old.Read("loose.txt"), "Unpushed work", "loose")
}

// The first release kept a shared page without its assets, in a folder with a random name.
func TestAPageThatTheFirstReleaseKeptOpens(t *testing.T) {
	const page = "<link rel=stylesheet href=style.css><h1>Passed</h1>"
	h := room(t)
	h.MustExec("tar", "-xzf", harness.Root()+"/test/upgrade/testdata/0.1.0.tar.gz", "--no-same-owner")
	relocate(t, h.Dir, stored, h.Dir)
	fix := h.In("thole/data/worktrees/shop/fix")
	original, copied := fix.Write("out/report.html", page), h.Write("thole/data/shares/2/2841869124/report.html", page)
	db, err := sql.Open("sqlite", h.Path("thole/data/store.db"))
	harness.Must(t, err)
	_, err = db.Exec(`UPDATE shares SET path = ?, source = ?, kind = 'html', size = ?`, copied, original, len(page))
	harness.Must(t, errors.Join(err, db.Close()))

	fix.Thole("session", "list")
	opensAs := func(view, root string) api.Share {
		t.Helper()
		share := harness.MustCall(fix, api.ShareList, api.Target{})[0]
		if share.View != view || share.Root != root {
			t.Errorf("it opens as %s in %s, not as %s in %s", share.View, share.Root, view, root)
		}
		return share
	}
	opensAs(original, fix.Dir)
	fix.Write("out/report.html", "A later run")
	address := harness.MustCall(fix, api.ShareAddress, api.ShareAddressParams{ID: opensAs(copied, filepath.Dir(copied)).ID})
	harness.Contains(t, address, api.SharedDomain+"/report.html")
}

func TestWhatEachReleaseStoredOpens(t *testing.T) {
	own := "testdata/" + api.Version + ".tar.gz"
	if *record {
		h := room(t)
		use(h)
		forgetIdentities(h)
		relocate(t, h.Dir, h.Dir, stored)
		archive := h.MustExec("sh", "-c", "tar -czf ../home.tar.gz --numeric-owner --exclude=hooks --exclude=logs --exclude=run shop thole && dirname $PWD")
		harness.Must(t, os.WriteFile(own, []byte(h.Read(archive+"/home.tar.gz")), 0o644))
	}
	if _, err := os.Stat(own); err != nil {
		t.Errorf("this release has no home on record: %v", err)
	}
	archives, err := filepath.Glob(harness.Root() + "/test/upgrade/testdata/*.tar.gz")
	harness.Must(t, err)
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			h := room(t)
			h.MustExec("tar", "-xzf", archive, "--no-same-owner")
			relocate(t, h.Dir, stored, h.Dir)
			check(h)
		})
		t.Run(filepath.Base(archive)+" without its store and history", func(t *testing.T) {
			h := room(t)
			h.MustExec("tar", "-xzf", archive, "--no-same-owner")
			relocate(t, h.Dir, stored, h.Dir)
			harness.Contains(t, h.Thole("session", "list", "--closed"), "old")
			h.Thole("daemon", "stop")
			shop := h.In("shop")
			shop.MustExec("sh", "-ec", `rm -rf ../thole/data/store.db ../thole/data/worktrees/shop/fix; git worktree prune; git branch -qD fix
				git commit -q --amend -m amended; git reflog expire --expire=now --all; git gc -q --prune=now`)
			old := shop.In(shop.Thole("session", "restore", "old"))
			harness.Contains(t, old.Git("log", "--stat")+old.Read("loose.txt"), "Unpushed work", "cart.go", "loose")
			shop.Git("fsck")
		})
	}
}
