package worktree

import (
	"fmt"
	"os"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestRestoreAfterMainWasRewritten(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	commit(fix, "one.go", "1")
	log := fix.Git("log", "--stat")
	shop.Thole("session", "close", "fix", "--force")
	shop.MustExec("sh", "-ec", `git commit -q --amend -m amended; git push -qf origin main; git reflog expire --expire=now --all; git gc -q --prune=now`)

	shop.Thole("session", "restore", "fix")
	equal(t, fix.Git("log", "--stat"), log)
	shop.Git("gc", "-q")
	shop.Git("fsck")
}

func TestRestoreAfterLFSFilesWerePruned(t *testing.T) {
	shop := newShop(t, map[string]string{".gitattributes": "*.bin filter=lfs -text\n"})
	shop.Git("lfs", "install", "--local")
	fix := start(shop, "fix")
	commit(fix, "big.bin", "older")
	commit(fix, "big.bin", "newer")
	shop.Thole("session", "close", "fix", "--force")
	shop.Git("lfs", "prune")

	shop.Thole("session", "restore", "fix")
	fix.Git("push", "-q", "origin", "fix")
	fix.Git("checkout", "-q", "HEAD~")
	equal(t, fix.Read("big.bin"), "older")
}

func TestClosedSessionsOutliveTheStore(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	commit(fix, "one.go", "1")
	start(shop, "spare")
	shop.Thole("session", "close", "fix", "--force")
	shop.Thole("session", "close", "spare")
	shop.Thole("daemon", "stop")
	harness.Must(t, os.Remove(shop.Root+"/thole/data/store.db"))

	// New sessions must not get the ids of the closed ones, or the next start would end them.
	start(shop, "first")
	start(shop, "second")
	shop.Thole("daemon", "restart")
	equal(t, names(shop, "--closed"), "spare fix")
	equal(t, shop.Thole("session", "restore", "fix"), fix.Dir)
	equal(t, fix.Git("show", "fix:one.go"), "1")
	harness.Contains(t, names(shop), "fix", "first", "second")
	harness.Contains(t, shop.Thole("session", "empty-trash"), "Deleted 1 closed session")
	equal(t, shop.MustExec("find", "../thole/data/trash", ".git/thole-trash", "-mindepth", "1"), "")
}

func TestStoreThatWasCutToNothingIsReported(t *testing.T) {
	shop := newShop(t, nil)
	start(shop, "fix")
	shop.Thole("daemon", "stop")
	store := shop.Write(shop.Root+"/thole/data/store.db", "")
	harness.Contains(t, shop.Fails(3, "session", "list"), "The store is damaged", store)
	equal(t, shop.Read(store), "")
}

func TestRestoreAfterTheMainCheckoutMoved(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	commit(fix, "one.go", "1")
	shop.Git("worktree", "add", "-q", "node_modules/inner")
	shop.In("node_modules/inner").Thole("session", "close")
	shop.Thole("session", "close", "fix", "--force")

	// A repository that was renamed is found from anywhere.
	outside := shop.In("..")
	outside.MustExec("mv", "shop", "store")
	inner := outside.Path("store/node_modules/inner")
	equal(t, outside.Thole("session", "restore", "store/inner"), inner)
	outside.Thole("daemon", "restart")
	harness.Contains(t, outside.Thole("session", "list"), inner)

	// One that moved further is found from inside it.
	outside.MustExec("sh", "-c", "mkdir far && mv store far")
	harness.Contains(t, outside.Fails(1, "session", "restore", "fix"), "run this command inside it", "/thole/data/trash/")
	equal(t, outside.In("far/store").Thole("session", "restore", "fix"), fix.Dir)
	equal(t, fix.Git("status", "--porcelain")+fix.Git("show", "fix:one.go"), "1")
}

func TestNumberIsANameAndNeverAnID(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	shop.Thole("session", "close", "fix")
	id := fmt.Sprint(harness.MustCall(shop, api.SessionClosed, api.ClosedParams{})[0].ID)
	for _, verb := range []string{"empty-trash", "restore", "last-screen"} {
		harness.Contains(t, shop.Fails(1, "session", verb, id), "no closed session is called", "--id")
		harness.Contains(t, shop.Fails(1, "session", verb, "--id", "0"), "no closed session has the id 0")
		shop.Fails(2, "session", verb, "--id", "")
		shop.Fails(2, "session", verb, "fix", "--id", id)
	}
	shop.Fails(2, "session", "restore")

	start(shop, id)
	shop.Thole("session", "close", id)
	equal(t, shop.Thole("session", "restore", "--id", id), fix.Dir)
	shop.Thole("session", "close", "fix")
	shop.Thole("session", "empty-trash", "--id", id)
	equal(t, names(shop, "--closed"), id)
}
