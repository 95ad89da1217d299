package mcp

import "thole/internal/api"

func taskTools() []Tool {
	return []Tool{
		tool("task_list", api.TaskList, Reads,
			"The project's own commands (build, test, lint…) from package.json, Makefile, justfile, Taskfile and the like. Prefer them to guessing one."),
		tool("task_info", api.TaskInfo, Reads, "What a task runs, whether it asks the user first, and its recent runs."),
		tool("task_run", api.TaskRun, Destroys|Reaches,
			"Run a task where the user can watch it. Answers with the exit code, file:line errors and the end of the output, "+
				"or with the id of a run that goes on."),
		tool("run_list", api.RunList, Reads, "This session's runs, the user's included, newest first."),
		tool("run_output", api.RunOutput, Reads, "A run's status, errors and output."),
		tool("run_cancel", api.RunCancel, Destroys, "End a run and all its processes."),
	}
}
