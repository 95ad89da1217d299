package bench

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"thole/test/harness"
)

// sourceRepo makes a repository with so many files of about 2 KB, twenty to a folder, and starts its daemon.
func sourceRepo(b *testing.B, count int) *harness.Home {
	files := map[string]string{".gitignore": "node_modules\n.env\n"}
	for i := range count {
		files[fmt.Sprintf("src/m%d/p%d/f%d.js", i/500, i/20, i)] = strings.Repeat(fmt.Sprintf("export const value%d = %d;\n", i, i*i), 60)
	}
	home := harness.New(b)
	home.Git("config", "--global", "gc.auto", "0") // A large commit would start a gc beside the one below.
	repo := home.Repo("shop", files)
	repo.Git("gc", "-q")
	repo.Write(".env", "KEY=1\n")
	repo.Thole("trust", "set", repo.Dir, "trusted")
	return repo
}

// alternate times two commands that each need preparing, and returns their median milliseconds. They
// take turns going first, and the disk settles before each.
func alternate(rounds int, prepare ...func(round int) (run func())) (ours, theirs float64) {
	var times [2][]float64
	for round := range rounds {
		for turn := range 2 {
			i := (round + turn) % 2
			run := prepare[i](round)
			syscall.Sync()
			times[i] = append(times[i], millis(run))
		}
	}
	return median(times[0]), median(times[1])
}

func BenchmarkSessionNew(b *testing.B) {
	repo := sourceRepo(b, 5000)
	ours, theirs := alternate(9,
		func(round int) func() { return func() { repo.Thole("session", "new", fmt.Sprint("ours", round)) } },
		func(round int) func() {
			return func() { repo.Git("worktree", "add", "-q", fmt.Sprint("../theirs", round)) }
		})
	compare("`session new`, 5,000 files", "ms", ours, "`git worktree add`", theirs, atMost(1.2))
}

func BenchmarkSessionClose(b *testing.B) {
	repo := sourceRepo(b, 200)
	// Ten files to a folder, as in a real node_modules: a close reads each folder, and no file.
	install := func(dir string) {
		for i := range 30_000 {
			repo.Write(fmt.Sprintf("%s/node_modules/p%d/d%d/f%d.js", dir, i/50, i/10, i), "module.exports = {};\n")
		}
	}
	ours, theirs := alternate(5,
		func(round int) func() {
			dir := repo.Thole("session", "new", fmt.Sprint("ours", round))
			install(dir)
			return func() { repo.Thole("session", "close", dir) }
		},
		func(round int) func() {
			dir := repo.Path(fmt.Sprint("../theirs", round))
			repo.Git("worktree", "add", "-q", dir)
			install(dir)
			return func() { repo.Git("worktree", "remove", "--force", dir) }
		})
	compare("`session close`, 30,000 ignored files", "ms", ours, "`git worktree remove --force`", theirs, atMost(0.33))
}

// BenchmarkCloseWithLongHistory closes a session with one commit, in two repositories that have the same files.
func BenchmarkCloseWithLongHistory(b *testing.B) {
	closeAfter := func(commits int) func(round int) func() {
		repo := sourceRepo(b, 200)
		var history strings.Builder
		for i := range commits {
			fmt.Fprintf(&history, "commit refs/heads/main\ncommitter test <test@example.com> %d +0000\ndata 0\n", 1_000_000_000+i)
			if i == 0 {
				history.WriteString("from refs/heads/main^0\n")
			}
			fmt.Fprintf(&history, "M 100644 inline counter\ndata <<END\n%d\nEND\n", i)
		}
		repo.MustExec("sh", "-ec", `git fast-import --quiet <"$0"; git reset -q --hard; git gc -q`, repo.Write("../history", history.String()))
		return func(round int) func() {
			session := repo.In(repo.Thole("session", "new", fmt.Sprint("work", round)))
			session.Write("counter", "changed")
			session.Git("commit", "-qam", "Change the counter")
			return func() { repo.Thole("session", "close", session.Dir, "--force") }
		}
	}
	long, short := alternate(9, closeAfter(50_000), closeAfter(10))
	compare("`session close`, 50,000 commits", "ms", long, "with 10 commits", short, atMost(1.5))
}
