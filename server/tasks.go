package server

import (
	"context"
	"path/filepath"
	"slices"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/session/agent"
	"thole/session/task"
	"thole/terminal"
)

func (s *server) wireTasks(ctx context.Context) error {
	tasks, err := task.Open(ctx, task.Options{
		DB: s.db, OutputDir: filepath.Join(s.Folders.Data, "runs"), Events: s.bus, Log: s.Log, Panes: s.panes,
		Configs: s.configs, Watcher: s.watcher, Trust: s.trust, Approvals: s.approvals, Env: s.envFor, Prompt: s.promptAgent,
	})
	if err != nil {
		return err
	}
	s.onClose(tasks.Close)
	s.sessions.OnEnd(tasks.Forget)

	on(s, api.TaskList, rule{}, tasks.List)
	on(s, api.TaskInfo, rule{}, tasks.Info)
	// A run checks trust itself, so that a refusal is recorded; a cancel asks only about another's run.
	on(s, api.TaskRun, rule{}, tasks.Run)
	on(s, api.RunCancel, rule{}, tasks.Cancel)
	on(s, api.RunInput, rule{}, tasks.Input)
	on(s, api.RunList, rule{}, tasks.Runs)
	on(s, api.RunOutput, rule{}, tasks.Output)
	on(s, api.RunDiagnose, rule{scope: api.ScopeTerminal}, tasks.Diagnose)
	return nil
}

// promptAgent submits text to the session's agent that the user typed to last. It passes over a pane
// whose shell would run the text, and an agent whose question the Enter would answer.
func (s *server) promptAgent(ctx context.Context, session api.SessionID, text string) (api.PaneID, error) {
	ready := slices.DeleteFunc(s.panes.Live(session), func(pane terminal.Pane) bool {
		front, _ := s.panes.Foreground(pane.ID) // With none, there is no agent.
		_, isAgent := agent.OfCommand(proc.Command(front.PID))
		return !isAgent || pane.Asking || pane.Kind == api.PaneTask
	})
	if len(ready) == 0 {
		return 0, nil
	}
	pane := slices.MaxFunc(ready, func(a, b terminal.Pane) int { return a.LastKeyboard.Compare(b.LastKeyboard) })
	_, err := s.panes.Send(ctx, api.Call{}, api.SendParams{PaneTarget: api.PaneTarget{Pane: pane.ID}, Text: text})
	return pane.ID, err
}
