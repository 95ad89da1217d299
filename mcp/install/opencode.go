package install

import (
	"context"
	_ "embed"
	"errors"
	"path/filepath"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/text"
)

//go:embed opencode.js
var opencodePlugin string

// opencode edits its settings itself: `opencode mcp` can neither set the time limit nor remove a server.
func (s installer) opencode() recipe {
	config := filepath.Join(s.dir("XDG_CONFIG_HOME", ".config"), "opencode")
	// Both files are read. The entry goes in the one that overrides the other.
	chosen, other := config+"/opencode.jsonc", config+"/opencode.json"
	if !files.Reachable(chosen) {
		chosen, other = other, chosen
	}
	settings, _ := api.Marshal(object{"program": s.Thole, "variable": s.Conversation}) // Strings always encode.
	return recipe{
		mcp: []edit{
			{chosen, editJSON(s.setInOpencode)},
			{other, editJSON(func(d *document, on bool) {
				d.set(false, nil, "mcp", "thole")
				if !on {
					s.setInOpencode(d, false)
				}
			})},
		},
		hooks: []edit{{config + "/plugins/thole.js", whole(strings.Replace(opencodePlugin, "/* global THOLE_SETTINGS */", "const THOLE_SETTINGS = "+string(settings)+";", 1))}},
		check: func(ctx context.Context) error {
			if s.IsOpencode2(ctx, s.Env) {
				return errors.New("opencode 2 lists its servers only once it has a project open; run `opencode mcp list` in one")
			}
			return s.checkListing(ctx, ` thole connected`, ` thole (failed|disabled)`, "mcp", "list", "--pure")
		},
		byHand: "opencode mcp add thole -- " + text.ShellWord(s.Thole) + " mcp",
	}
}

func (s installer) setInOpencode(d *document, on bool) {
	d.setServer(on, object{"type": "local", "command": []string{s.Thole, "mcp"}, "timeout": 1000 * callLimit}, "mcp", "thole")
	// By default opencode never asks about a tool. If two rules match, the later one counts.
	for _, rule := range [][2]string{{"thole_*", "allow"}, {"thole_task_run", "ask"}} {
		present := at(&d.root, "permission", rule[0])
		if on && present == nil && stringOf(at(&d.root, "permission", "*")) == "ask" || !on && stringOf(present) == rule[1] {
			d.set(on, rule[1], "permission", rule[0])
		}
	}
}
