package install

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"thole/internal/api"
	"thole/internal/home"
	"thole/internal/text"
)

const (
	claudeTool = "mcp__plugin_thole_thole__"
	// awaitLimit is how long, in seconds, Claude Code is told to wait for `thole await-tools`.
	awaitLimit = 10
)

// claude is one plugin, in a marketplace of its own that Claude Code loads in place.
func (s seat) claude() recipe {
	config := s.dir("CLAUDE_CONFIG_DIR", ".claude")
	market := filepath.Join(config, "thole-plugin")
	return recipe{
		mcp: []edit{
			{market + "/thole/.mcp.json", editJSON(func(d *document, on bool) {
				// Without alwaysLoad, the model has to search for each tool before it can call it.
				d.set(on, object{"command": s.Thole, "args": []string{"mcp"}, "alwaysLoad": true}, "mcpServers", "thole")
			})},
			{config + "/settings.json", editJSON(s.allowInClaude)},
		},
		hooks:    []edit{{market + "/thole/hooks/hooks.json", s.hookGroups(hookLimit)}},
		register: func(ctx context.Context, on bool) error { return s.registerInClaude(ctx, market, on) },
		check: func(ctx context.Context) error {
			return s.run(ctx, "✔ Connected", "mcp", "get", "plugin:thole:thole")
		},
		byHand: "claude mcp add --scope user thole -- " + text.ShellWord(s.Thole) + " mcp",
	}
}

// allowInClaude names each tool, since a rule for the whole server would cover task_run.
func (s seat) allowInClaude(d *document, on bool) {
	if !on {
		d.remove(func(i item) bool { return strings.HasPrefix(stringOf(i.value), claudeTool) }, "permissions", "allow")
		return
	}
	for _, tool := range s.Vetted {
		d.include(claudeTool+tool, "permissions", "allow")
	}
}

func (s seat) registerInClaude(ctx context.Context, market string, on bool) error {
	if !on {
		// Removing the marketplace uninstalls its plugin. The user may have done so already, or removed Claude Code.
		if _, missing := s.Find(s.Env); missing == nil {
			if err := s.run(ctx, "", "plugin", "marketplace", "remove", "thole"); err != nil && !strings.Contains(err.Error(), "not found") {
				return err
			}
		}
		return os.RemoveAll(market)
	}
	plugin := object{"name": "thole", "version": api.Version, "description": "A seat inside your editor"}
	if _, err := os.Stat(market + "/thole/.mcp.json"); err == nil {
		// This hook goes with the server, whether or not the others are installed.
		await := object{"type": "command", "command": text.ShellWord(s.Thole) + " await-tools 2>/dev/null || true", "timeout": awaitLimit}
		plugin["hooks"] = object{"UserPromptSubmit": []object{{"hooks": []object{await}}}}
	}
	manifest, _ := api.Marshal(plugin) // It is made of strings and numbers.
	err := errors.Join(
		home.WriteFile(market+"/.claude-plugin/marketplace.json",
			[]byte(`{"name": "thole", "owner": {"name": "Thole"}, "plugins": [{"name": "thole", "source": "./thole"}]}`), 0o600),
		home.WriteFile(market+"/thole/.claude-plugin/plugin.json", manifest, 0o600))
	if err == nil {
		err = s.run(ctx, "", "plugin", "marketplace", "add", market)
	}
	if err == nil {
		err = s.run(ctx, "", "plugin", "install", "thole@thole", "--scope", "user")
	}
	return err
}
