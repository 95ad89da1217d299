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
			ours := func(round int) func() {
				repo.Write("src/m0/p0/f0.js", fmt.Sprintln(round))
				return func() { repo.Thole("checkpoint", "save") }
			}
			measure := fmt.Sprintf("`checkpoint save`, %d,000 files", thousands)
			own, status := alternate(9, ours, func(int) func() { return func() { repo.Git("status", "--porcelain") } })
			compare(measure, "ms", own, "`git status`", status, atMost(2))
			own, fresh := alternate(5, ours, func(int) func() {
				index := repo.Path("../index")
				_ = os.Remove(index) // The first round has none.
				temporary := repo.With("GIT_INDEX_FILE=" + index)
				return func() {
					temporary.Git("read-tree", "HEAD")
					temporary.Git("add", "-A")
					temporary.Git("write-tree")
				}
			})
			compare(measure, "ms", own, "a fresh temporary index", fresh, atMost(0.2))
		})
	}
}
