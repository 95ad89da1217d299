package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/command"
	"thole/internal/files"
	"thole/internal/remove"
	"thole/internal/text"
)

const (
	claudeTool = "mcp__plugin_thole_thole__"
	// awaitLimit is how long, in seconds, Claude Code is told to wait for `thole await-tools`.
	awaitLimit = 10
	// claudeServer is Claude Code's name for the plugin's server.
	claudeServer = "plugin:thole:thole"
	// statusPause is the time between two questions about a server that is still connecting.
	statusPause = 100 * time.Millisecond
)

// claude installs one plugin, in a marketplace of its own that Claude Code loads in place.
func (s installer) claude() recipe {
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
		check:    s.checkClaude,
		byHand:   "claude mcp add --scope user thole -- " + text.ShellWord(s.Thole) + " mcp",
	}
}

// allowInClaude names each tool, since a rule for the whole server would also allow task_run.
func (s installer) allowInClaude(d *document, on bool) {
	if !on {
		d.remove(func(i item) bool { return strings.HasPrefix(stringOf(i.value), claudeTool) }, "permissions", "allow")
		return
	}
	for _, tool := range s.Vetted {
		d.include(claudeTool+tool, "permissions", "allow")
	}
}

func (s installer) registerInClaude(ctx context.Context, market string, on bool) error {
	if !on {
		// Removing the marketplace uninstalls its plugin. The user may have done so already, or removed Claude Code.
		if _, err := s.Find(s.Env); err == nil {
			if err := s.run(ctx, "plugin", "marketplace", "remove", "thole"); err != nil && !strings.Contains(err.Error(), "not found") {
				return err
			}
		}
		return remove.All(market)
	}
	plugin := object{"name": "thole", "version": api.Version, "description": "Connect coding agents to your editor"}
	if files.Reachable(market + "/thole/.mcp.json") {
		// This hook is installed with the MCP server, whether or not the other hooks are.
		await := object{"type": "command", "command": text.ShellWord(s.Thole) + " await-tools 2>/dev/null || true", "timeout": awaitLimit}
		plugin["hooks"] = object{"UserPromptSubmit": []object{{"hooks": []object{await}}}}
	}
	manifest, _ := api.Marshal(plugin) // It is made of strings and numbers.
	err := errors.Join(
		files.Replace(market+"/.claude-plugin/marketplace.json",
			[]byte(`{"name": "thole", "owner": {"name": "Thole"}, "plugins": [{"name": "thole", "source": "./thole"}]}`), 0o600),
		files.Replace(market+"/thole/.claude-plugin/plugin.json", manifest, 0o600))
	if err == nil {
		err = s.run(ctx, "plugin", "marketplace", "add", market)
	}
	if err == nil {
		err = s.run(ctx, "plugin", "install", "thole@thole", "--scope", "user")
	}
	return err
}

// A claudeStatus is what Claude Code says of one MCP server.
type claudeStatus struct{ Name, Status, Error string }

// checkClaude asks over Claude Code's control protocol, which needs no key and calls no model.
// `claude mcp get` does not connect in a folder that the user has not trusted.
func (s installer) checkClaude(ctx context.Context) error {
	argv := []string{s.Program, "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
		"--no-session-persistence", "--settings", `{"disableAllHooks":true}`}
	var server claudeStatus
	err := s.talk(ctx, argv, func(in io.Writer, out *json.Decoder) (err error) {
		for id := 1; ; id++ {
			server, err = askClaudeStatus(in, out, id)
			if err != nil || server.Status != "pending" {
				return err
			}
			<-time.After(statusPause) // The command's time limit ends this loop.
		}
	})
	switch {
	case err != nil:
		return err
	case server.Name == "":
		return notConnected("it does not list the server")
	case server.Status == "connected":
		return nil
	case server.Status == "failed" || server.Status == "disabled":
		return notConnected("%s", text.Line(strings.TrimSuffix("its status is "+server.Status+": "+server.Error, ": ")))
	}
	return fmt.Errorf("it gives the server's status as %q", server.Status)
}

// askClaudeStatus returns the status of Thole's server, which is zero if Claude Code does not list it.
func askClaudeStatus(in io.Writer, out *json.Decoder, id int) (claudeStatus, error) {
	if _, err := fmt.Fprintf(in, `{"type":"control_request","request_id":"%d","request":{"subtype":"mcp_status"}}`+"\n", id); err != nil {
		return claudeStatus{}, err
	}
	var message struct {
		Type     string
		Response json.RawMessage
	}
	for message.Type != "control_response" {
		if err := out.Decode(&message); err != nil {
			return claudeStatus{}, err
		}
	}
	var answer struct {
		Response struct{ MCPServers []claudeStatus }
	}
	if err := json.Unmarshal(message.Response, &answer); err != nil || answer.Response.MCPServers == nil {
		return claudeStatus{}, fmt.Errorf("no list of servers is in %s", text.Tail(string(message.Response), command.MaxQuote))
	}
	var found claudeStatus
	for _, server := range answer.Response.MCPServers {
		// A server that the user has registered by hand counts if the plugin's is not listed.
		if server.Name == claudeServer || server.Name == "thole" && found.Name == "" {
			found = server
		}
	}
	return found, nil
}
