package git

import (
	"context"
	"strings"
)

// Commit returns the id of the commit that is checked out, or "" before the first. It starts git only
// if the branch has no file of its own.
func (c Checkout) Commit(ctx context.Context) string {
	id := ReadLine(c.GitDir, "HEAD")
	if ref, ok := strings.CutPrefix(id, "ref: "); ok {
		id = ReadLine(c.CommonDir, ref)
	}
	if len(id) < 40 || strings.Trim(id, "0123456789abcdef") != "" {
		id, _ = Run(ctx, c.Top, "rev-parse", "--quiet", "--verify", "HEAD") // It fails only where there is none.
	}
	return id
}
