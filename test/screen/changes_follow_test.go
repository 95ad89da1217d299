package screen

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// awaitLines waits until a session's row has these counts.
func awaitLines(t *testing.T, w *harness.Window, name, after string, want api.ChangedLines) (digest string) {
	t.Helper()
	awaitOverview(t, w, "the counts after "+after, func(o api.Overview) bool {
		for _, p := range o.Projects {
			for _, s := range p.Sessions {
				if s.Name == name && s.Lines != nil && *s.Lines == want {
					digest = s.ChangesDigest
					return true
				}
			}
		}
		return false
	})
	return digest
}

func TestASessionInViewFollowsChangesFromOutside(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop := h.Repo("shop", map[string]string{"src/deep/a.txt": "one\n", ".gitignore": "build/\n*.log\n"})
	h.Git("init", "-q", "--bare", "origin.git")
	shop.Git("remote", "add", "origin", h.Path("origin.git"))
	shop.Git("push", "-q", "origin", "HEAD")
	fix := shop.In(shop.Thole("session", "new", "fix"))
	fix.Write("logs/old.log", "ignored\n")
	fix.Write("build/out.txt", "ignored\n")
	w := shop.Window()
	id, _ := w.Begin("thole/view/watch", api.ViewParams{View: api.ViewSessions})
	awaitLines(t, w, "fix", "the dashboard opened", api.ChangedLines{})
	for _, step := range []struct {
		script       string
		files, added int
	}{
		{"echo two >>src/deep/a.txt", 1, 1},
		{"mkdir -p new/er; echo b >new/er/b.txt", 2, 2},
		{"mv new old; echo b >>old/er/b.txt", 2, 3},
		{"echo b >>old/er/b.txt", 2, 4},
		{"echo c >logs/notes.txt", 3, 5},
		{"git add -f build/out.txt", 4, 6},
		{"echo more >>build/out.txt", 4, 7},
		{"echo old >>" + shop.Path(".git/info/exclude"), 3, 4},
		{": >" + shop.Path(".git/info/exclude"), 4, 7},
		{"echo b >>old/er/b.txt; git add -A; git commit -qm work; git pack-refs --all", 4, 8},
		{"cd " + shop.Dir + "; git merge -q fix; git push -q origin HEAD", 0, 0},
		{"echo d >d.txt", 1, 1},
	} {
		harness.Must(t, os.MkdirAll(shop.Path(".git/info"), 0o755))
		fix.MustExec("sh", "-ec", step.script)
		awaitLines(t, w, "fix", step.script, api.ChangedLines{Files: step.files, Added: step.added})
	}

	same := api.ChangedLines{Files: 1, Added: 1}
	before := awaitLines(t, w, "fix", "the last step", same)
	fix.MustExec("mv", "d.txt", "e.txt")
	harness.Until(t, "a rename that leaves the counts alone", func() bool { return awaitLines(t, w, "fix", "a rename", same) != before })

	// The daemon's inotify watches show what a session costs. Other systems have no such list.
	pid := harness.MustCall(shop, api.DaemonStatus, api.None{}).PID
	watches := func() (count int) {
		infos, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", pid))
		for _, info := range infos {
			data, _ := os.ReadFile(info) // The descriptor may have been closed.
			count += strings.Count(string(data), "inotify wd:")
		}
		return count
	}
	inView := watches()
	w.Notify("$/cancelRequest", args{"id": id})
	awaitOverview(t, w, "the counts to go with the dashboard", func(o api.Overview) bool { return o.Projects[0].Sessions[0].Lines == nil })
	harness.Until(t, "the checkouts' watches to end", func() bool { return watches() <= inView/2 })
}

func TestTheBranchFollowsARepositoryThatIsReplaced(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	shop.Thole("session", "info")
	w := shop.Window()
	for _, step := range [][2]string{
		{"mv .git ../away; git --git-dir=../away symbolic-ref HEAD refs/heads/away; mv ../away .git", "away"},
		{"git checkout -qb back", "back"},
		{"rm -rf .git; git init -q -b fresh", "fresh"},
		{"git checkout -qb second", "second"},
	} {
		shop.MustExec("sh", "-ec", step[0])
		awaitOverview(t, w, "the branch after "+step[0], func(o api.Overview) bool {
			return len(o.Projects) > 0 && o.Projects[0].Sessions[0].Branch == step[1]
		})
	}
}
