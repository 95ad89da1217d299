package install

import (
	"context"
	"fmt"
	"path/filepath"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/session/agent"
)

// cursor edits the files itself, since Cursor has no command that adds a server. Its editor and its command line read the same files.
func (s installer) cursor() recipe {
	config := filepath.Join(environ.Get(s.Env, "HOME"), ".cursor")
	server := object{"command": s.Thole, "args": []string{"mcp"}}
	entry, _ := api.Marshal(server) // Strings always encode.
	return recipe{
		mcp: []edit{{config + "/mcp.json", editJSON(func(d *document, on bool) { d.setServer(on, server, "mcpServers", "thole") })}},
		hooks: []edit{{config + "/hooks.json", editJSON(func(d *document, on bool) {
			if on && at(&d.root, "version") == nil {
				d.set(true, 1, "version")
			}
			had := at(&d.root, "hooks") != nil
			s.setHooks(d, on, func(h agent.Hook) object { return object{"command": s.hookCommand(h)} })
			if had && at(&d.root, "hooks") == nil {
				d.set(false, nil, "version")
			}
		})}},
		// The editor cannot be asked, so this starts the server as the editor would.
		check: func(ctx context.Context) error {
			err := s.ask(ctx, []string{s.Thole, "mcp"}, new(object), `{"jsonrpc":"2.0","id":2,"method":"initialize",`+
				`"params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"thole","version":"`+api.Version+`"}}}`)
			if err != nil {
				return notConnected("%v", err)
			}
			return nil
		},
		folder: config,
		byHand: fmt.Sprintf(`add "thole": %s to "mcpServers" in %s/mcp.json`, entry, config),
	}
}
