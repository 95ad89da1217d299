package install

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/text"
)

// gemini edits settings.json itself: `gemini mcp add` reformats the whole file, and adds no hooks.
// A policy allows the tools, since trusting the server would also allow task_run.
func (s installer) gemini() recipe {
	config := filepath.Join(s.dir("GEMINI_CLI_HOME", ""), ".gemini")
	var policy strings.Builder
	policy.WriteString("# Written by `thole install gemini`. Thole itself asks before any of these tools changes something.\n")
	for _, tool := range s.Vetted {
		fmt.Fprintf(&policy, "\n[[rule]]\nmcpName = \"thole\"\ntoolName = %q\ndecision = \"allow\"\npriority = 10\n", tool)
	}
	return recipe{
		mcp: []edit{
			{config + "/settings.json", editJSON(func(d *document, on bool) {
				d.setServer(on, object{"command": s.Thole, "args": []string{"mcp"}}, "mcpServers", "thole")
			})},
			{config + "/policies/thole.toml", whole(policy.String())},
		},
		hooks: []edit{{config + "/settings.json", s.hookGroups(1000 * hookLimit)}},
		check: func(ctx context.Context) error {
			// Gemini starts no server in an untrusted folder. The check runs in an empty folder, which is safe to trust.
			s.Env = append(slices.Clone(s.Env), "GEMINI_CLI_TRUST_WORKSPACE=true")
			return s.checkListing(ctx, `(?m) thole: .* - Connected$`, `(?m) thole: .* - (Disconnected|Disabled|Blocked)`, "mcp", "list")
		},
		byHand: "gemini mcp add -s user thole " + text.ShellWord(s.Thole) + " mcp",
	}
}
