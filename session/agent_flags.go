package session

import (
	"context"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
	"thole/session/agent"
)

// checkLaunch fails for an agent that cannot start, or whose flags the user refuses. Default flags count too.
func (l *Lifecycle) checkLaunch(ctx context.Context, call api.Call, p api.Launch) error {
	program, flags, err := l.Agents.CommandFor(ctx, call, p)
	if err != nil || len(flags) == 0 {
		return err
	}
	return l.confirmFlags(ctx, call, append([]string{program}, flags...))
}

// NewPane is [api.PaneNew].
func (l *Lifecycle) NewPane(ctx context.Context, call api.Call, p api.NewPaneParams) (api.Pane, error) {
	_, isAgent := agent.OfCommand(p.Command)
	if isAgent && slices.ContainsFunc(p.Command, func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		if err := l.confirmFlags(ctx, call, p.Command); err != nil {
			return api.Pane{}, err
		}
	}
	return l.Panes.New(ctx, call, p)
}

// confirmFlags asks the user each time that one agent starts another with flags, since a flag can give the new agent
// more rights than its starter has.
func (l *Lifecycle) confirmFlags(ctx context.Context, call api.Call, argv []string) error {
	if call.IsUser() {
		return nil
	}
	var words []string
	for _, arg := range argv {
		words = append(words, text.ShownWord(arg))
	}
	return l.Approvals.Confirm(ctx, call, "start another agent with flags", strings.Join(words, " "))
}
