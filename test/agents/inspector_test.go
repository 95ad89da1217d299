//go:build linux

package agents

import (
	"testing"

	"thole/test/harness"
)

func TestTheInspectorWorksWithThePlainEntry(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	config := shop.Write(shop.Root+"/mcp.json", encode(object{"mcpServers": object{"thole": object{
		"command": "thole", "args": []string{"mcp"}, "env": object{"THOLE_HOME": shop.Root + "/thole"},
	}}}))
	inspect := func(args ...string) string {
		return shop.MustExec(installed(t, ".bin/mcp-inspector"), append([]string{"--cli", "--config", config, "--server", "thole", "--method"}, args...)...)
	}
	harness.Contains(t, inspect("tools/list"), `"session_info"`, `"browser_evaluate"`)
	harness.Contains(t, inspect("tools/call", "--tool-name", "session_info"), shop.Dir)
}
