package remote

import (
	"strings"
	"testing"

	"thole/test/harness"
)

func TestASetupOnAHostIsShownAndMended(t *testing.T) {
	laptop, _, shop := linked(t)
	harness.Contains(t, laptop.Thole("init", "box:shop"), shop.Path("thole.toml"))
	shop.Write("thole.toml", "[worktree]\nsetup = 'echo no network; test -e fixed'\nteardown = 'echo stuck; exit 3'\n")
	laptop.Thole("trust", "set", "box:shop", "trusted")
	made := laptop.Run("session", "new", "fix", "--host", "box:"+shop.Dir, "--wait")
	harness.Contains(t, made.Stderr, "It starts from main", "exited with code 1", "thole session setup box:fix")
	harness.Until(t, "the mark", func() bool { return strings.Contains(laptop.Run("session", "list").Stderr, "box:fix: setup failed") })
	harness.Contains(t, laptop.Thole("session", "setup", "box:fix", "--log"), "no network")

	shop.In(strings.TrimSpace(made.Stdout)).Write("fixed", "")
	laptop.Thole("session", "setup", "box:fix", "--wait")
	harness.Contains(t, laptop.Thole("session", "close", "box:fix", "--force"), "teardown failed", "stuck")
}
