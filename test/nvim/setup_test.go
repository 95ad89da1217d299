package nvim_test

import (
	"testing"

	"thole/test/harness"
)

func TestANewSessionOffersItsBaseAndTrustAndShowsAFailedSetup(t *testing.T) {
	home := withClaude(project(t))
	home.Git("branch", "develop")
	home.Write("thole.toml", "[worktree]\nsetup = 'echo no network; exit 1'\n")
	d := openScene(t, home)
	d.Command("Thole dashboard")
	d.Await("untrusted")
	d.Type("A")
	d.Answer("Name of the new session", "shop")
	d.Choose("No agent")
	d.Answer("Name of the new session: shop", "fix")
	d.Await("the main checkout")
	d.Choose("develop")
	d.Await("echo no network")
	d.Choose("Trust")
	d.Await("setup failed")
	harness.Contains(t, home.Thole("session", "info", "fix"), "base      develop")
	d.Command("Thole dashboard")
	d.press("Show why the setup failed", "\r")
	d.Await("The setup exited with code 1.")
}
