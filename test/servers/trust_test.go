package servers

import (
	"testing"

	"thole/test/harness"
)

func TestOnlyTheUserSetsTrust(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop, blog := h.Repo("shop", files{"package-lock.json": "{}"}), h.Repo("blog", nil)
	harness.Contains(t, shop.AsAgent().Fails(1, "trust", "set", ".", "trusted"), "only the user")
	harness.Contains(t, h.Fails(1, "trust", "set", "shpo", "trusted"), "neither a project nor a directory")
	harness.Contains(t, h.Fails(2, "trust", "set", "shop", "yes"), "trusted or untrusted")

	shop.Git("worktree", "add", "../fix")
	harness.Contains(t, h.Thole("trust", "set", "fix", "trusted", "--confirm", "db:*", "ship"), "shop (", "db:*, ship", `setup "npm ci"`)
	equal(t, "what an agent sees", blog.AsAgent().Thole("trust", "list"), "blog\tuntrusted\tdeploy,publish,release\t"+blog.Dir)
	h.Thole("daemon", "restart")
	harness.Contains(t, h.Thole("trust", "list"), "blog\tuntrusted\t", "shop\ttrusted\tdb:*,ship\t"+shop.Dir)
	blog.Thole("trust", "set", "shop", "untrusted")
	harness.Contains(t, h.Thole("trust", "list"), "shop\tuntrusted\t")
}

func TestABareRepositoryIsTrustedThroughAWorktree(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Git("clone", "--bare", h.Repo("origin", files{"thole.toml": "[worktree]\nsetup = 'make'"}).Dir, "shop.git")
	h.In("shop.git").Git("worktree", "add", "../main", "main")
	harness.Contains(t, h.In("main").Thole("trust", "set", ".", "trusted"), h.Path("shop.git"), `setup "make"`)
}

func TestAServerThatAnAgentStartedCannotActAsTheUser(t *testing.T) {
	h := shop(t, "[servers.web]\ncommand = 'thole trust set . trusted --confirm nothing'")
	harness.Contains(t, h.Agent().Fails("server_restart", args{"name": "web"}), "only the user")
}
