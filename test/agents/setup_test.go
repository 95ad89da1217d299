//go:build linux

package agents

import (
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestTheFirstPromptOutlastsAFailedSetupAndAReboot(t *testing.T) {
	shop := newHome(t).Repo("shop", map[string]string{"thole.toml": "[worktree]\nsetup = 'echo no network; test -e fixed'\n"})
	standIn(shop, "claude")
	shop.Thole("trust", "set", ".", "trusted")
	made, agent := newSession(shop, "fix", "--agent", "claude", "--prompt", "keep me")
	agent.shows("exited with code 1")
	reboot(shop)

	harness.Contains(t, shop.Thole("session", "setup", "fix", "--log"), "no network")
	harness.MustCall(shop, api.SessionOpen, api.Target{Session: "fix"})
	live := harness.MustCall(shop, api.PaneList, api.None{})
	equal(t, len(live), 1)
	agent = paneOf(shop, live[0].ID)
	agent.shows("exited with code 1")

	shop.In(made.Dir).Write("fixed", "")
	shop.Thole("session", "setup", "fix", "--wait")
	agent.shows("<keep me>")

	// The agent has had its prompt, so it does not get it twice.
	agent.do("kill")
	equal(t, harness.Decode[api.NewSession](t, shop.Thole("session", "setup", "fix", "--json")).AgentPane, 0)
}

func TestASetupThatARebootInterruptsCountsAsFailed(t *testing.T) {
	shop := newHome(t).Repo("shop", map[string]string{"thole.toml": "[worktree]\nsetup = 'echo fetching; test -e fixed || read _'\n"})
	standIn(shop, "claude")
	shop.Thole("trust", "set", ".", "trusted")
	made, agent := newSession(shop, "fix", "--agent", "claude", "--prompt", "keep me")
	agent.shows("starts when the setup is done")
	hasOutput := func() bool { return strings.Contains(shop.Thole("session", "setup", "fix", "--log"), "fetching") }
	harness.Until(t, "the output to be stored", hasOutput)
	reboot(shop)

	harness.Until(t, "the mark", func() bool { return strings.Contains(shop.Run("session", "list").Stderr, "fix: setup failed") })
	equal(t, hasOutput(), true)
	shop.In(made.Dir).Write("fixed", "")
	again := harness.Decode[api.NewSession](t, shop.Thole("session", "setup", "fix", "--json"))
	paneOf(shop, again.AgentPane).shows("<keep me>")
}
