package bench

import (
	"fmt"
	"testing"
)

func BenchmarkSessionLand(b *testing.B) {
	repo := sourceRepo(b, 5000)
	// work commits a file in a worktree, and another on main, so that a rebase is needed.
	work := func(dir, name string, ignored int) {
		for i := range ignored {
			repo.Write(fmt.Sprintf("%s/node_modules/p%d/d%d/f%d.js", dir, i/50, i/10, i), "module.exports = {};\n")
		}
		for file, in := range map[string]string{name + ".js": dir, name + ".md": repo.Dir} {
			repo.In(in).Write(file, name)
			repo.In(in).Git("add", file)
			repo.In(in).Git("commit", "-qm", "Add "+file)
		}
	}
	measure := func(rounds, ignored int) (ours, theirs float64) {
		return alternate(rounds,
			func(round int) func() {
				name := fmt.Sprint("ours", ignored, "-", round)
				work(repo.Thole("session", "new", name), name, ignored)
				return func() { repo.Thole("session", "land", name, "--no-check") }
			},
			func(round int) func() {
				name := fmt.Sprint("theirs", ignored, "-", round)
				dir := repo.Path("../" + name)
				repo.Git("worktree", "add", "-q", dir)
				work(dir, name, ignored)
				return func() {
					repo.In(dir).Git("rebase", "-q", "main")
					repo.Git("merge", "-q", "--ff-only", name)
					repo.Git("worktree", "remove", dir)
					repo.Git("branch", "-qd", name)
				}
			})
	}
	const byHand = "`git rebase`, `merge`, `worktree remove`, `branch -d`"
	ours, theirs := measure(7, 0)
	compare("`session land --no-check`, 5,000 files", "ms", ours, byHand, theirs, atMost(1))
	ours, theirs = measure(3, 30_000)
	compare("the same with 30,000 ignored files", "ms", ours, byHand, theirs, atMost(0.33))
}
