package worktree

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// putComment adds a comment on a line of cart.go, or replaces the comment that has the id.
func putComment(h *harness.Home, id string, line int, text string) {
	h.T.Helper()
	harness.MustCall(h, api.CommentPut, api.PutCommentsParams{Comments: []api.Comment{
		{ID: id, Remark: api.Remark{Path: h.Path("cart.go"), StartLine: line, EndLine: line, Text: text}},
	}})
}

func comments(h *harness.Home) string {
	h.T.Helper()
	var all []string
	for _, c := range harness.MustCall(h, api.CommentList, api.Target{}) {
		all = append(all, fmt.Sprintf("%s:%d %s", strings.TrimPrefix(c.Path, h.Path(".")+"/"), c.StartLine, c.Text))
	}
	return strings.Join(all, "; ")
}

// dataFiles returns the files of the data folder that match a pattern.
func dataFiles(h *harness.Home, pattern string) []string {
	h.T.Helper()
	files, err := filepath.Glob(filepath.Join(h.Root, "thole/data", pattern))
	harness.Must(h.T, err)
	return files
}

func TestUnsentCommentsBlockACloseAndComeBackWithARestore(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	putComment(fix, "a", 1, "rename this")
	harness.Contains(t, shop.Fails(1, "session", "close", "fix"), "1 review comment not yet sent (rename this)", "sent or deleted")
	harness.Contains(t, shop.Fails(1, "session", "close", "fix", "--keep-worktree"), "1 review comment not yet sent")

	closeAfter := func(work func()) error {
		seen := harness.MustCall(fix, api.SessionCloseCheck, api.CloseParams{})
		equal(t, seen.UnsentComments, strings.Count(comments(fix), "cart.go"))
		work()
		_, err := harness.Call(fix, api.SessionClose, api.CloseParams{Force: true, Fingerprint: seen.Fingerprint})
		return err
	}
	harness.Contains(t, fmt.Sprint(closeAfter(func() { putComment(fix, "b", 2, "and this") })), "was not shown", "2 review comments")
	harness.Contains(t, fmt.Sprint(closeAfter(func() { putComment(fix, "b", 2, "and that") })), "was not shown", "and that")
	harness.Must(t, closeAfter(func() { putComment(fix, "b", 3, "and that") }))
	equal(t, names(shop), "shop")

	shop.Thole("daemon", "stop")
	shop.Thole("session", "restore", "fix")
	equal(t, comments(fix), "cart.go:1 rename this; cart.go:3 and that")
	harness.MustCall(fix, api.CommentDelete, api.DeleteCommentsParams{IDs: []string{"a", "b"}})
	shop.Thole("session", "close", "fix")
}

func TestCommentsAreErasedWithTheClosedSession(t *testing.T) {
	shop := newShop(t, nil)
	for _, name := range []string{"deleted", "expired"} {
		putComment(start(shop, name), "", 1, name)
		shop.Thole("session", "close", name, "--force")
	}
	putComment(shop, "", 1, "stays")
	equal(t, len(dataFiles(shop, "comments/*")), 3)
	harness.MustCall(shop, api.TrashEmpty, api.ClosedParams{Name: "deleted"})
	equal(t, len(dataFiles(shop, "comments/*")), 2)

	shop.Thole("daemon", "stop")
	description := dataFiles(shop, "trash/*.kept.json")[0]
	shop.Write(description, regexp.MustCompile(`"expires": "\d{4}`).ReplaceAllString(shop.Read(description), `"expires": "2001`))
	shop.Thole("daemon", "restart")
	equal(t, comments(shop), "cart.go:1 stays")
	harness.Until(t, "only the open session has comments", func() bool { return len(dataFiles(shop, "comments/*")) == 1 })
}

func TestCommentsComeBackToAFolderThatWasOpenedAgain(t *testing.T) {
	shop := newShop(t, nil)
	shop.Thole("daemon", "restart")
	putComment(shop, "", 1, "before")
	shop.Thole("session", "close", "--force")
	putComment(shop, "", 2, "after")
	shop.Thole("session", "restore", "shop")
	equal(t, comments(shop), "cart.go:1 before; cart.go:2 after")
	equal(t, len(dataFiles(shop, "comments/*")), 1)
}

func TestCommentsOfARepositoryInsideTheWorktreeAreKept(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	fix.Git("clone", "-q", shop.Root+"/origin.git", "node_modules/lib")
	putComment(fix.In(fix.Path("node_modules/lib")), "", 1, "inner")
	harness.Contains(t, shop.Fails(1, "session", "close", "fix"), "1 review comment not yet sent (inner)")
	shop.Thole("session", "close", "fix", "--force")
	shop.Thole("session", "restore", "fix")
	equal(t, comments(fix), "node_modules/lib/cart.go:1 inner")
}

func TestASessionWithCommentsOutlivesItsReplacedFolder(t *testing.T) {
	shop := newShop(t, nil)
	shop.Thole("daemon", "restart")
	putComment(shop, "", 1, "unsent")
	shop.In(shop.Root).MustExec("sh", "-ec", `rm -rf shop; git clone -q origin.git shop`)
	equal(t, comments(shop), "")
	equal(t, len(strings.Fields(names(shop))), 3) // "shop" and "shop (replaced)"
}

func TestDamagedCommentsBlockOnlyAPlainClose(t *testing.T) {
	shop := newShop(t, nil)
	putComment(start(shop, "fix"), "", 1, "unsent")
	shop.Write(dataFiles(shop, "comments/*")[0], "[{")
	harness.Contains(t, shop.Fails(1, "session", "close", "fix"), "reading the review comments in")
	shop.Thole("session", "close", "fix", "--force")
}
