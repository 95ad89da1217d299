package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"thole/internal/text"
	"thole/session/agent/gemini"
)

// gemini edits settings.json itself: `gemini mcp add` reformats the whole file, and adds no hooks.
// A policy allows the tools, since trusting the server would also allow task_run.
func (s installer) gemini() recipe {
	config := gemini.ConfigDir(s.Env)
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
		hooks: []edit{
			{config + "/settings.json", s.hookGroups(1000 * hookLimit)},
			{config + "/settings.json", editJSON(enableEditorLink)},
			{gemini.NoticeFile(s.Env), whole(gemini.Notice(s.Thole))},
		},
		register: func(context.Context, bool) error {
			gemini.Retract(s.Env)
			_ = gemini.Announce(s.Env) // The daemon tries again, and logs a failure.
			return nil
		},
		check: func(ctx context.Context) error {
			// Gemini starts no server in an untrusted folder. The check runs in an empty folder, which is safe to trust.
			s.Env = append(slices.Clone(s.Env), "GEMINI_CLI_TRUST_WORKSPACE=true")
			return s.checkListing(ctx, `(?m) thole: .* - Connected$`, `(?m) thole: .* - (Disconnected|Disabled|Blocked)`, "mcp", "list")
		},
		byHand: "gemini mcp add -s user thole " + text.ShellWord(s.Thole) + " mcp",
	}
}

// enableEditorLink turns on Gemini's editor link, unless the user has made that choice. It marks the setting, so that an
// uninstall removes only Thole's.
func enableEditorLink(d *document, on bool) {
	if on && at(&d.root, "ide", "enabled") == nil || !on && at(&d.root, "ide", "enabledBy") != nil {
		d.set(on, true, "ide", "enabled")
		d.set(on, "thole", "ide", "enabledBy")
	}
}
