package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCodexGetsAServerOnlyWhereItWouldBehaveTheSame(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const installed, served = "[mcp_servers.thole]\n", "thole agent-helper codex codex "
	trusted := fmt.Sprintf("[projects.%q]\r\ntrust_level = 'trusted'\r\n", dir)
	for _, c := range []struct{ config, args, want string }{
		{trusted, "-m big --sandbox=read-only -- --add-dir", served + "--no-daemon -m big --sandbox=read-only -- --add-dir"},
		{"\ufeff" + trusted, "resume t1", served + "--no-daemon resume t1"},
		{trusted, "resume t1 -s read-only", "codex --no-daemon resume t1 -s read-only"},
		{trusted, "--add-dir /x", "codex --no-daemon --add-dir /x"},
		{strings.Replace(trusted, "'trusted", "'untrusted", 1), "-m big", "codex --no-daemon -m big"},
		{installed, "-- hello", "codex " + awaitTools + " --no-daemon -- hello"},
		{"mcp_optional_startup_grace_ms = 0\n" + installed, "-- hello", "codex --no-daemon -- hello"},
		{"[broken", "-- hello", "codex --no-daemon -- hello"},
	} {
		if err := os.WriteFile(dir+"/config.toml", []byte(c.config), 0o600); err != nil {
			t.Fatal(err)
		}
		got := strings.Join(Command(t.Context(), "thole", strings.Fields("codex --no-daemon "+c.args), []string{"CODEX_HOME=" + dir}, dir), " ")
		if got != c.want {
			t.Errorf("with %q: got %q, want %q", c.config, got, c.want)
		}
	}
}
