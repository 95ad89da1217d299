package server

import (
	"context"
	"path/filepath"

	"thole/internal/api"
	"thole/session/task"
)

func (s *server) wireTasks(ctx context.Context) error {
	tasks, err := task.Open(ctx, task.Options{
		DB: s.db, OutputDir: filepath.Join(s.Folders.Data, "runs"), Events: s.bus, Log: s.Log, Panes: s.panes,
		Configs: s.configs, Watcher: s.watcher, Trust: s.trust, Approvals: s.approvals, Env: s.envFor,
		FollowDir: filepath.Join(s.Home.Runtime, "runs"), Secret: s.isSecret, Masker: s.secrets.For,
		Prompt: func(ctx context.Context, session api.SessionID, prompt string) (api.PaneID, error) {
			told, err := s.agents.Tell(ctx, session, func(string) (string, bool) { return prompt, true })
			return told.Pane, err
		},
	})
	if err != nil {
		return err
	}
	s.onClose(tasks.Close)
	s.runs = tasks

	on(s, api.TaskList, rule{folder: true}, tasks.List)
	on(s, api.TaskInfo, rule{folder: true}, tasks.Info)
	// A run checks trust itself, so that a refusal is recorded; a cancel asks only about another's run.
	on(s, api.TaskRun, rule{folder: true}, tasks.Run)
	on(s, api.RunCancel, rule{}, tasks.Cancel)
	on(s, api.RunFollow, rule{}, tasks.Follow)
	on(s, api.RunInput, rule{}, tasks.Input)
	on(s, api.RunList, rule{}, tasks.Runs)
	on(s, api.RunOutput, rule{}, tasks.Output)
	on(s, api.RunDiagnose, rule{scope: api.ScopeTerminal}, tasks.Diagnose)
	return nil
}
