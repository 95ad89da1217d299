package worktree

import (
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestWhatWasKeptAndUndoneComesBackWithARestore(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	fix.Write("kept.txt", "good\n")
	fix.Write("undone.txt", "doubtful\n")
	pending := func() []api.ChangedFile {
		return harness.MustCall(fix, api.ReviewChanges, api.ReviewParams{Scope: api.Unreviewed}).Files
	}
	listed := pending()
	harness.MustCall(fix, api.ReviewKeep, api.DecideParams{Files: listed[:1]})
	harness.MustCall(fix, api.ReviewUndo, api.DecideParams{Files: listed[1:]})
	shop.Thole("session", "close", "fix", "--force")
	shop.Thole("daemon", "stop")
	shop.Thole("session", "restore", "fix")
	equal(t, len(pending()), 0)
	harness.MustCall(fix, api.ReviewRedo, api.Target{})
	equal(t, fix.Read("undone.txt"), "doubtful\n")
	equal(t, len(pending()), 1)

	shop.Thole("session", "close", "fix", "--force")
	shop.Thole("session", "empty-trash", "fix")
	equal(t, len(dataFiles(shop, "comments/*")), 0)
}
