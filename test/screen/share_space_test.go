package screen

import (
	"os"
	"testing"

	"thole/internal/api"
	"thole/internal/files"
	"thole/test/harness"
)

func TestSharedContentIsStoredOnceAndLeavesWithTheTrash(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	fix, other := shop.In(shop.Thole("session", "new", "fix")), shop.In(shop.Thole("session", "new", "other"))
	share := func(h *harness.Home, name, content string) string {
		return harness.MustCall(h, api.SessionShare, api.ShareParams{Path: shop.Write("../"+name, content)}).Path
	}
	copies := []string{share(fix, "a.png", "first"), share(fix, "a.png", "first"), share(fix, "b.png", "first"), share(other, "a.png", "first"), share(shop, "a.png", "first")}
	changed := share(fix, "a.png", "later")
	first, err := os.Stat(copies[0])
	harness.Must(t, err)
	for _, path := range copies {
		if info, err := os.Stat(path); err != nil || !os.SameFile(info, first) {
			t.Errorf("%s is stored again: %v", path, err)
		}
	}
	harness.Contains(t, shop.Read(copies[0])+shop.Read(changed), "firstlater")

	remain := func(when string, want ...bool) {
		t.Helper()
		for i, path := range []string{changed, copies[3], copies[4]} {
			if files.Exists(path) != want[i] {
				t.Errorf("%s, %s should exist: %v", when, path, want[i])
			}
		}
	}
	shop.Thole("session", "close", "fix")
	shop.Thole("session", "close", "other")
	remain("after the close", true, true, true)
	shop.Thole("session", "empty-trash", "fix")
	remain("after deleting one session", false, true, true)
	shop.Thole("session", "empty-trash")
	remain("after emptying the trash", false, false, true)
	shop.Thole("session", "close", "shop")
	shop.Thole("session", "empty-trash")
	remain("after closing the main checkout", false, false, false)
}
