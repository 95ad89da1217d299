package change

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"thole/internal/watch"
)

// A scene is a followed checkout with the submodule lib.
type scene struct {
	*testing.T
	dir     string
	reports chan Kind
}

func (s scene) sh(script string) {
	s.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(s.dir)}
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// await returns all that was reported until want was.
func (s scene) await(want Kind) (got Kind) {
	s.Helper()
	for got&want != want {
		select {
		case kind := <-s.reports:
			got |= kind
		case <-time.After(time.Minute):
			s.Fatalf("heard of %04b, and not of %04b", got, want)
		}
	}
	return got
}

func TestOnlyWhatGitSeesIsReported(t *testing.T) {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := scene{t, filepath.Join(root, "shop"), make(chan Kind, 100)}
	if err := os.Mkdir(s.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	s.sh(`git config --global user.name Test; git config --global user.email test@example.com
		git init -q ../lib; git -C ../lib commit -q --allow-empty -m first
		git init -q -b main; printf 'build/\n*.log\n' >.gitignore; git add -A; git commit -qm first`)
	watcher := watch.New()
	defer watcher.Close()
	feed := New(t.Context(), watcher)
	defer feed.Close()
	defer feed.Follow(s.dir, func(kind Kind) { s.reports <- kind })()
	s.await(Everything)

	// The new branch is reported after the ignored files, and so shows that they have been judged.
	s.sh(`mkdir -p build/deep; echo x >build/deep/out; echo x >dev.log; git branch team/other`)
	if got := s.await(Branches); got != Branches {
		t.Errorf("ignored files and another branch were reported as %04b", got)
	}
	s.sh(`git update-ref refs/heads/main $(git commit-tree -m next HEAD^{tree})`)
	s.await(Head | DefaultBranch)

	s.sh(`git -c protocol.file.allow=always submodule -q add ../lib lib`)
	s.await(Files)
	// Once the branch is reported alone, nothing is left of the submodule's arrival.
	for got := Everything; got != Branches; got = s.await(Branches) {
		s.sh(`git update-ref refs/heads/mark $(git commit-tree -m $$ HEAD^{tree})`)
	}
	s.sh(`echo x >lib/new.txt`)
	s.await(Files)
}
