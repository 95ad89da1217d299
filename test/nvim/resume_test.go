package nvim_test

import (
	"testing"

	"thole/test/harness"
)

func TestTheDashboardOffersARestoredSessionsConversation(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", map[string]string{"notes": ""})
	shop.Write(shop.Root+"/bin/claude", "#!/bin/sh\necho '{\"session_id\":\"c1\"}' | "+harness.Bin(t)+"/thole hook claude done\necho \"with $*.\"\ncat\n")
	shop.Configure("[agents.claude]\ncommand = '" + shop.Root + "/bin/claude'\n")
	shop.Thole("session", "new", "fix", "--agent", "claude", "--", "--permission-mode", "plan")
	shop.Thole("wait", "1", "--text", "with --permission-mode plan")
	shop.Thole("session", "close", "fix", "--force")
	shop.Thole("session", "restore", "fix")

	d := openScene(t, shop, "notes")
	d.Palette("Show sessions")
	d.awaitRow(`fix had claude`)
	d.Command("Thole session resume fix")
	d.AwaitLua("vim.b.thole_pane == 2")
	shop.Thole("wait", "2", "--text", "with --resume c1 --permission-mode plan")
}
