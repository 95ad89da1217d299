package worktree

import (
	"os"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/caseless"
	"thole/test/harness"
)

func TestAFolderIsOneSessionHoweverItIsSpelled(t *testing.T) {
	t.Parallel()
	if !caseless.Enter(t, "THOLE_BIN="+harness.Bin(t)) {
		return
	}
	h := harness.New(t).In(caseless.Root)
	shop := h.Repo("Code/Shop", map[string]string{"src/cart.go": "package cart\n"})
	h.Write("Notes/todo", "")
	sessions := func() string {
		var dirs []string
		for _, s := range harness.MustCall(h, api.SessionList, api.None{}) {
			dirs = append(dirs, s.Dir)
		}
		return strings.Join(dirs, " ")
	}
	for _, dir := range []string{"code/shop", "Code/Shop", "CODE/SHOP/SRC", "notes", "NOTES"} {
		h.In(dir).Thole("session", "info")
	}
	equal(t, sessions(), h.Path("Notes")+" "+shop.Dir)

	harness.MustCall(h, api.TrustSet, api.TrustParams{Project: h.Path("code/shop"), Trusted: true})
	var trusted []string
	for _, trust := range harness.MustCall(h, api.TrustList, api.None{}) {
		if trust.Trusted {
			trusted = append(trusted, trust.Project.Dir)
		}
	}
	equal(t, strings.Join(trusted, " "), shop.Dir)

	h.In("code/SHOP").Agent().Info()
	harness.Contains(t, shop.Fails(1, "session", "new", "Main"), "ignores case")
	equal(t, branches(shop), "main")

	// The old spelling still finds the folder, and must not keep a session of its own.
	harness.Must(t, os.Rename(h.Path("Code"), h.Path("moving")))
	harness.Must(t, os.Rename(h.Path("moving"), h.Path("code")))
	equal(t, sessions(), h.Path("Notes")+" "+h.Path("code/Shop"))
}
