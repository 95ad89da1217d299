package daemon

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/frame"
	"thole/test/harness"
)

func info(h *harness.Home, args ...string) api.Info {
	h.T.Helper()
	return harness.Decode[api.Info](h.T, h.Thole(append([]string{"session", "info", "--json"}, args...)...))
}

func TestEachDirectoryHasOneSession(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop := h.Repo("shop", map[string]string{"auth/login.go": ""})
	shop.Git("worktree", "add", "-q", "-b", "fix", ".trees/fix-login")
	harness.Must(t, os.Symlink(shop.Dir, h.Path("link")))
	h.Write("notes/2026/a.txt", "")
	h.Write("notes-two/a.txt", "")
	h.Repo("home", map[string]string{"plain/a.txt": ""}) // Dotfiles.

	for _, c := range []struct{ dir, name, project, branch, worktree string }{
		{"shop/auth", "shop", "shop", "main", "shop"},
		{"link/auth", "shop", "shop", "main", "shop"},
		{"shop/.trees/fix-login/auth", "fix-login", "shop", "fix", "shop/.trees/fix-login"},
		{"notes", "notes", "notes", "", "notes"},
		{"notes/2026", "notes", "notes", "", "notes"},
		{"notes-two", "notes-two", "notes-two", "", "notes-two"},
		{"home", "home", "home", "main", "home"},
		{"home/plain", "plain", "plain", "", "home/plain"},
	} {
		got := info(h.In(c.dir))
		if got.Name != c.name || got.Project != c.project || got.Branch != c.branch || got.Worktree != h.Path(c.worktree) || got.Screen != nil {
			t.Errorf("in %s: got %+v", c.dir, got)
		}
	}
	if n := len(harness.Decode[[]api.Session](t, h.Thole("session", "list", "--json"))); n != 6 {
		t.Errorf("there are %d sessions", n)
	}
}

func TestTheBranchFollowsGit(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Write("shop/a.txt", "")
	info(h.In("shop"))
	shop := h.Repo("shop", nil)
	shop.Git("worktree", "add", "-q", "../fix")
	for _, checkout := range []*harness.Home{shop, h.In("fix")} {
		info(checkout)
		listed := func(branch string) {
			harness.Until(t, "the branch "+branch, func() bool { return strings.Contains(h.Thole("session", "list"), branch+"\t"+checkout.Dir) })
		}
		checkout.Git("switch", "-q", "-c", "feat/"+info(checkout).Name)
		listed("feat/" + info(checkout).Name)
		checkout.Git("switch", "-q", "--detach")
		listed(checkout.Git("rev-parse", "--short=7", "HEAD"))
	}
}

func TestNames(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop, blog := h.Repo("shop", nil), h.Repo("blog", nil)
	shop.Git("worktree", "add", "-q", "-b", "x", "../other/shop")
	info(shop)
	if name := info(h.In("other/shop")).Name; name != "shop-2" {
		t.Errorf("a second folder called shop has the session %s", name)
	}
	shop.Thole("session", "rename", "café login")
	blog.Thole("session", "rename", "café login")
	harness.Contains(t, h.Fails(1, "session", "rename", "shop-2", "café login"), "already has")
	harness.Contains(t, h.Fails(1, "session", "info", "café login"), "ambiguous", "blog/café login", "shop/café login")
	harness.Contains(t, h.Fails(1, "session", "info", "nothing"), "session list")
	if info(h, "blog/café login").Worktree != blog.Dir || info(h, "./shop").Worktree != shop.Dir {
		t.Error("PROJECT/NAME or a path names the wrong session")
	}
	for _, bad := range []string{"", " ", "a\nb", "a\x1b[2J", "host:a", "/tmp", strings.Repeat("x", 65), "a\u202eb"} {
		shop.Fails(2, "session", "rename", bad)
	}
	h.Thole("daemon", "stop")
	if got := info(shop); got.Name != "café login" || got.Branch != "main" {
		t.Errorf("after a restart: %+v", got)
	}
}

func TestAnAgentStartedInTheHomeFolderGetsASession(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop, nowhere := h.Repo("shop", nil), h.In("home")
	harness.Contains(t, nowhere.Agent().Fails("session_info", nil), "Error:", "--dir")
	if nowhere.Agent("--dir", shop.Dir).Info().Name != "shop" {
		t.Error("--dir is not followed")
	}
	roots := harness.Args{"roots": []harness.Args{{"uri": uri.File(shop.Dir)}}}
	agent := h.AgentOn(h.In("/").Command("thole", "mcp"), "opencode", harness.Args{"roots": harness.Args{}})
	agent.Handle("roots/list", func(json.RawMessage) any { return roots })
	first, second := agent.Info(), agent.Info()
	if first.Name != "shop" || second.Name != "shop" || len(agent.Heard("roots/list")) != 1 {
		t.Error("the client's roots are not asked for once and followed")
	}

	// The newest protocol has no handshake, and asks through a result.
	modern := h.Connect(nowhere.Command("thole", "mcp"), frame.Lines{})
	call := harness.Args{"name": "session_info", "_meta": harness.Args{
		"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
		"io.modelcontextprotocol/clientCapabilities": harness.Args{"roots": harness.Args{}},
	}}
	harness.Contains(t, modern.Request("tools/call", call), "roots/list")
	call["inputResponses"] = harness.Args{"roots": roots}
	harness.Contains(t, modern.Request("tools/call", call), shop.Dir)
}

func TestToolArguments(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop, blog := h.Repo("shop", nil), h.Repo("blog", nil)
	info(blog)
	agent := shop.Agent()
	harness.Contains(t, agent.Call("session_info", harness.Args{"session": "blog", "wait_for_previous": true}), `"name":"shop"`, `"screen":null`)
	harness.Contains(t, agent.Fails("session_rename", nil), `Error: session_rename needs the argument "name"`)
	harness.Contains(t, agent.Fails("session_rename", harness.Args{"name": 7}), "Error: name cannot be a JSON number")
	harness.Contains(t, agent.Fails("browser_select", harness.Args{"ref": "e1", "values": "a"}), "values cannot be a JSON string; give an array")
	harness.Contains(t, agent.Fails("browser_type", harness.Args{"fields": []harness.Args{{"ref": "e1", "value": "a"}}}), `needs the argument "fields[0].text"`)
	harness.Lacks(t, agent.Request("tools/call", harness.Args{"name": "session_info"}), "structuredContent")
}

func TestCallersInPanes(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	shop, blog := h.Repo("shop", nil), h.Repo("blog", nil)
	// The script prints the caller's session, and tries what only the user may do.
	try := "thole session info >$0.new 2>&1; thole consent grant browser >>$0.new 2>&1; mv $0.new $0"
	result := func(name string) string {
		harness.Until(t, "the pane's script to run", func() bool { _, err := os.Stat(h.Path(name)); return err == nil })
		return h.Read(name)
	}
	h.Write("bin/claude", "#!/bin/sh\nsh -c \"$1\" \"$2\"; exit\n")

	shop.Thole("new", "--", "sh", "-c", "cd ../blog; "+try, h.Path("user"))
	harness.Contains(t, result("user"), "name      blog", "may now use browser")

	shop.Thole("new", "--", "sh", "-c", `cd ../blog; "$@"; exit`, "sh", h.Path("bin/claude"), "cd ../shop; "+try, h.Path("under"))
	harness.Contains(t, result("under"), "name      blog", "only the user", "runs under claude")

	shop.Thole("consent", "grant", "terminal")
	shop.AsAgent().Thole("new", "--", "env", "-u", "CLAUDECODE", "-u", "THOLE_PANE", "sh", "-c", "cd "+blog.Dir+"; "+try, h.Path("started"))
	harness.Contains(t, result("started"), "name      shop", "only the user", "which Claude Code started")
}
