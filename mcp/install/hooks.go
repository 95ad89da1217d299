package install

import (
	"fmt"
	"slices"
	"strings"

	"thole/internal/text"
	"thole/session/agent"
)

const (
	// hookLimit is how long, in seconds, an agent is told to wait for a hook.
	hookLimit = 3
	// waitingHookLimit is the same for a hook that waits for the user. It is 23 days, near the most that a JavaScript timer holds.
	waitingHookLimit = 2_000_000
)

// hookCommand returns a command that succeeds even if thole has been deleted, since a failing hook disturbs or stops an agent.
func (s installer) hookCommand(h agent.Hook) string {
	return strings.TrimSpace(fmt.Sprintf("%s hook %s %s", text.ShellWord(s.Thole), s.ID, h.Means)) + " 2>/dev/null || true"
}

// isOurHook also knows the hooks that earlier releases installed, so that an install replaces them.
func (s installer) isOurHook(i item) bool {
	command := stringOf(at(i.value, "command"))
	// Other programs have a verb called hook too.
	return strings.Contains(command, " notify --agent "+s.ID+" ") || strings.Contains(strings.ReplaceAll(command, "'", ""), "thole hook "+s.ID+" ")
}

// hookGroups is the rewrite for the format that Claude Code, Codex and Gemini CLI share.
func (s installer) hookGroups(timeout int) rewrite {
	return editJSON(func(d *document, on bool) {
		s.setHooks(d, on, func(h agent.Hook) object {
			hook := object{"type": "command", "command": s.hookCommand(h), "timeout": timeout}
			if h.Name == s.WaitingHook {
				hook["timeout"] = waitingHookLimit
			}
			group := object{"hooks": []object{hook}}
			if h.Matcher != "" {
				group["matcher"] = h.Matcher
			}
			return group
		})
	})
}

// setHooks adds or removes Thole's hooks. It leaves an entry that is already correct in its place, because Codex
// remembers a trusted hook by its position.
func (s installer) setHooks(d *document, on bool, entry func(agent.Hook) object) {
	var events []string
	for _, event := range itemsOf(at(&d.root, "hooks")) {
		events = append(events, event.key)
	}
	if on {
		for _, h := range s.Hooks {
			d.include(entry(h), "hooks", h.Name)
		}
	}
	for _, event := range events {
		d.remove(func(i item) bool {
			if on && slices.ContainsFunc(s.Hooks, func(h agent.Hook) bool { return h.Name == event && equal(i.value, entry(h)) }) {
				return false
			}
			// The user may have put hooks of their own in the same group.
			group := at(i.value, "hooks")
			return s.isOurHook(i) || drop(group, s.isOurHook) && len(itemsOf(group)) == 0
		}, "hooks", event)
	}
}
