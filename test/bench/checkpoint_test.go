package bench

import (
	"fmt"
	"os"
	"testing"
)

// BenchmarkCheckpoint times a checkpoint after an edit to one file.
func BenchmarkCheckpoint(b *testing.B) {
	for _, thousands := range []int{5, 50} {
		b.Run(fmt.Sprint(thousands, "000"), func(b *testing.B) {
			repo := sourceRepo(b, thousands*1000)
			repo.Thole("checkpoint", "save")
			// Every side gets text that is new to git, so that none finds its objects already written.
			edits := 0
			afterEdit := func(run func()) func(int) func() {
				return func(int) func() {
					edits++
					repo.Write("src/m0/p0/f0.js", fmt.Sprintln(edits))
					return run
				}
			}
			ours := afterEdit(func() { repo.Thole("checkpoint", "save") })
			measure := fmt.Sprintf("`checkpoint save`, %d,000 files", thousands)
			own, status := alternate(15, ours, afterEdit(func() { repo.Git("status", "--porcelain") }))
			compare(measure, "ms", own, "`git status`", status, atMost(2))

			index := repo.Path("../index")
			temporary := repo.With("GIT_INDEX_FILE=" + index)
			record := afterEdit(func() {
				temporary.Git("read-tree", "HEAD")
				temporary.Git("add", "-A")
				temporary.Git("write-tree")
			})
			own, fresh := alternate(5, ours, func(round int) func() {
				_ = os.Remove(index) // The first round has none.
				return record(round)
			})
			compare(measure, "ms", own, "a fresh temporary index", fresh, atMost(0.2))
		})
	}
}
