package git

import (
	"os"
	"path/filepath"
	"time"
)

// Added returns when `git worktree add` made the checkout, or the zero time for a main checkout.
func (c Checkout) Added() time.Time {
	// Git writes this file once. A move or a repair of the worktree leaves it alone.
	info, err := os.Stat(filepath.Join(c.GitDir, "commondir"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
