package nvim_test

import "testing"

func TestTheDashboardFlagsAConflictBeforeAnyCommit(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	cart, login := d.home.In(d.home.Thole("session", "new", "cart")), d.home.In(d.home.Thole("session", "new", "fix-login"))
	d.Command("Thole dashboard")
	cart.Write("notes.txt", "cart\n")
	d.awaitRow(`cart .*\+1 .*\*`)
	login.Write("notes.txt", "login\n")
	d.awaitRow(`cart .*conflict \*`)
	d.awaitRow(`fix-login .*conflict \*`)

	cart.Git("commit", "-qam", "cart")
	d.awaitRow(`cart .*conflict ↑1`)
	d.home.Git("merge", "-q", "--ff-only", "cart")
	d.awaitRow(`cart .*merged`)
	d.awaitRow(`fix-login .*conflict ↓1\*`)
	d.press("fix-login", "K")
	d.Await("Conflicts with main in notes.txt")
}
