package api

import (
	"fmt"
	"time"
)

// The methods on tasks and their runs.
const (
	TaskList Method[TaskListParams, Tasks]  = "task/list"
	TaskInfo Method[TaskParams, TaskDetail] = "task/info"
	// TaskRun starts a task and waits for it. It streams progress as strings, or a [RunChunk] for
	// each piece of output when the caller follows the run.
	TaskRun     Method[TaskRunParams, RunReport]   = "task/run"
	RunList     Method[RunListParams, Runs]        = "run/list"
	RunOutput   Method[RunOutputParams, RunReport] = "run/output"
	RunCancel   Method[RunParams, Run]             = "run/cancel"
	RunDiagnose Method[RunParams, Diagnosis]       = "run/diagnose"
	// RunFollow continues a followed [TaskRun] whose connection was lost. It streams and answers as TaskRun does.
	RunFollow Method[RunFollowParams, RunReport] = "run/follow"
	// RunInput feeds a run that the caller follows. For a run on pipes it answers once the task has read
	// the data, or has ended.
	RunInput Method[RunInputParams, RunInputResult] = "run/input"
)

// The events of tasks. Those of runs carry the [Run]; a refused run has no start event.
const (
	// EventTasksChanged says that a session's tasks have changed since they were listed.
	EventTasksChanged EventType = "tasks.changed"
	EventRunStarted   EventType = "run.started"
	EventRunEnded     EventType = "run.ended"
	// EventRunTree says that the tree of a run that has ended is now recorded. It carries no data.
	EventRunTree EventType = "run.tree"
)

// A Task is a command that the project defines.
type Task struct {
	Name        string `json:"name"`
	Source      string `json:"source"`
	Description string `json:"description,omitempty"`
	// File is relative to the session's directory.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitzero"`
}

// Tasks is a listing. A source that cannot be read is reported in Problems, and the other sources are still listed.
type Tasks struct {
	Tasks    []Task     `json:"tasks"`
	Problems []Location `json:"problems,omitempty"`
	Omitted  string     `json:"omitted,omitempty"`
}

// A Location is a message about a place in a file. The path is relative to the session's directory
// if it lies inside.
type Location struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitzero"`
	Column  int    `json:"column,omitzero"`
	Message string `json:"message,omitempty"`
}

// String writes the location as compilers do.
func (l Location) String() string {
	s := l.File
	for _, n := range []int{l.Line, l.Column} {
		if n > 0 {
			s += fmt.Sprint(":", n)
		}
	}
	if l.Message != "" {
		s += ": " + l.Message
	}
	return s
}

// TaskDetail is all that is known of one task.
type TaskDetail struct {
	Task
	// Command is what starts the task, and Script what the project wrote for it.
	Command string `json:"command,omitempty"`
	Script  string `json:"script,omitempty"`
	Dir     string `json:"dir"`
	// Parameters are those that a just recipe declares.
	Parameters string   `json:"parameters,omitempty"`
	Needs      []string `json:"needs,omitempty"`
	// Risk says why the user is asked each time an agent runs the task.
	Risk string `json:"risk,omitempty"`
	// Unrunnable says why the task cannot be started from here.
	Unrunnable string `json:"unrunnable,omitempty"`
	Runs       []Run  `json:"recent_runs"`
}

// TaskListParams are the parameters of [TaskList].
type TaskListParams struct {
	Target
	Query string `json:"query,omitempty" doc:"Words to search for"`
}

// TaskParams name a task.
type TaskParams struct {
	Target
	Name string `json:"name" doc:""`
}

// TaskRunParams are the parameters of [TaskRun].
type TaskRunParams struct {
	Target
	Name string   `json:"name" doc:""`
	Args []string `json:"args,omitempty" doc:""`
	// WaitSeconds is how long to wait for the end before answering while the run is still going.
	WaitSeconds *float64 `json:"wait_seconds,omitempty" doc:"Default 45, at most 120"`
	// Lines, if set, keeps only this many of the last lines of output in the answer.
	Lines int `json:"lines,omitzero"`
	// Follow streams the output until the run ends, and cancels the run if the caller leaves first.
	Follow *Follow `json:"follow,omitempty"`
}

// Follow describes the standard streams of a caller who follows a run.
type Follow struct {
	// Terminal is the size of the caller's terminal. Without one, the task gets pipes.
	Terminal *Size `json:"terminal,omitempty"`
	// Merged gives standard output and error one pipe, which keeps their order.
	Merged bool `json:"merged,omitzero"`
	// Input says that there is standard input. It is the file that was passed over the socket with the
	// call, or else it will come through [RunInput].
	Input bool `json:"input,omitzero"`
}

// A RunChunk is a piece of a followed run's output. The first chunk has the run's id and key, and no output.
type RunChunk struct {
	ID     RunID  `json:"id,omitzero"`
	Key    string `json:"key,omitempty"`
	Stdout []byte `json:"stdout,omitempty"`
	Stderr []byte `json:"stderr,omitempty"`
	// Next is the position in the stream after this chunk, for [RunFollow].
	Next int64 `json:"next,omitzero"`
	// HasInput, in the first chunk, says that the caller need not relay its input through [RunInput].
	HasInput bool `json:"has_input,omitzero"`
}

// RunFollowParams are the parameters of [RunFollow].
type RunFollowParams struct {
	ID  RunID  `json:"id"`
	Key string `json:"key"`
	// Stdout and Stderr say where to continue each stream. Each is the Next of the last chunk that the caller
	// received of that stream.
	Stdout int64 `json:"stdout,omitzero"`
	Stderr int64 `json:"stderr,omitzero"`
}

// RunInputResult is the result of [RunInput].
type RunInputResult struct {
	// Unread is how many bytes at the end of the data the task had not read when it ended.
	Unread int `json:"unread,omitzero"`
}

// RunInputParams are the parameters of [RunInput].
type RunInputParams struct {
	ID RunID `json:"id"`
	// Key shows that the caller is the one who follows the run.
	Key  string `json:"key"`
	Data []byte `json:"data,omitempty"`
	// End closes the standard input of a run on pipes.
	End    bool  `json:"end,omitzero"`
	Resize *Size `json:"resize,omitempty"`
	// Suspend stops the task, or with false continues it.
	Suspend *bool `json:"suspend,omitempty"`
}

// RunID identifies a run. It is never reused.
type RunID int64

// A RunStatus is the state or the outcome of a run.
type RunStatus string

// The statuses. A run that was interrupted lost its process, or its input, to a crash.
const (
	RunRunning     RunStatus = "running"
	RunPassed      RunStatus = "passed"
	RunFailed      RunStatus = "failed"
	RunCancelled   RunStatus = "cancelled"
	RunRefused     RunStatus = "refused"
	RunInterrupted RunStatus = "interrupted"
)

// A Run is one attempt to run a task.
type Run struct {
	ID     RunID     `json:"id"`
	Task   string    `json:"task"`
	Status RunStatus `json:"status"`
	// ExitCode is 128 plus the signal's number for a process that a signal ended.
	ExitCode *int `json:"exit_code,omitempty"`
	// Reason says why a run was refused, cancelled or interrupted, or could not start.
	Reason  string    `json:"reason,omitempty"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Seconds float64   `json:"seconds"`
	Command string    `json:"command"`
	Dir     string    `json:"dir,omitempty"`
	Commit  string    `json:"commit,omitempty"`
	// Tree is the git id of the session's files as the run found them, committed or not. It is recorded just after the
	// run has ended, and only in a git checkout. Edited says that a file was written, made or removed while it ran.
	Tree   string `json:"tree,omitempty"`
	Edited bool   `json:"edited,omitzero"`
	// Agent is empty for the user.
	Agent        string    `json:"agent,omitempty"`
	Conversation string    `json:"conversation,omitempty"`
	Via          Interface `json:"door,omitempty"`
	SessionID    SessionID `json:"session_id,omitzero"`
	Session      string    `json:"session,omitempty"`
	Pane         PaneID    `json:"pane,omitzero"`
	SessionDir   string    `json:"-"`
}

// A Verdict is the outcome of a task, and whether it still holds for the session's files.
type Verdict struct {
	Run    RunID     `json:"run"`
	Task   string    `json:"task"`
	Status RunStatus `json:"status"`
	// EditedSince says that the files are not those that the run saw.
	EditedSince bool `json:"edited_since,omitzero"`
}

// RunListParams are the parameters of [RunList]. The user gets the runs of the session's whole
// project, closed sessions included. An agent gets only the runs of its own session.
type RunListParams struct {
	Target
	Task string `json:"task,omitempty" doc:""`
	// Agent is an agent's name or its first word, ignoring case, or "user".
	Agent  string `json:"agent,omitempty"`
	Failed bool   `json:"failed,omitzero"`
	// Mine keeps the caller's own runs: those of its conversation, if that is known.
	Mine bool `json:"mine,omitzero" doc:"Only your own"`
	// SessionOnly leaves out the project's other sessions, and All adds the other projects.
	SessionOnly bool  `json:"session_only,omitzero"`
	All         bool  `json:"all,omitzero"`
	Before      RunID `json:"before,omitzero" doc:"An answer's next_before"`
	Limit       int   `json:"limit,omitzero"`
}

// Runs is a page of history, newest first.
type Runs struct {
	Runs []Run `json:"runs"`
	// Next is the Before of the next page, if there is one.
	Next RunID `json:"next_before,omitzero"`
}

// ByConversation groups runs, given newest first, by session, agent and conversation. The group with the newest run comes first.
func ByConversation(runs []Run) [][]Run {
	type key struct {
		session             SessionID
		agent, conversation string
	}
	var groups [][]Run
	index := map[key]int{}
	for _, run := range runs {
		k := key{run.SessionID, run.Agent, run.Conversation}
		if _, ok := index[k]; !ok {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], run)
	}
	return groups
}

// RunParams name a run.
type RunParams struct {
	ID RunID `json:"id" doc:""`
}

// Detail is what an approval shows of the call.
func (p RunParams) Detail() string { return fmt.Sprint("diagnose run ", p.ID) }

// RunOutputParams are the parameters of [RunOutput].
type RunOutputParams struct {
	ID RunID `json:"id" doc:""`
	// Lines keeps only the last so many of the lines that match the regular expression Grep.
	Lines       int     `json:"lines,omitzero" doc:"How many of the last"`
	Grep        string  `json:"grep,omitempty" doc:"Regular expression"`
	WaitSeconds float64 `json:"wait_seconds,omitzero" doc:"Wait for the end, at most 120"`
	// BeforeLine leaves out that line and those after it, to page back.
	BeforeLine int `json:"before_line,omitzero" doc:"To page back"`
	// Follow streams a [RunReport] with the last lines, and then one with the new lines whenever the run has
	// printed more. The answer comes when the run has ended, and has no output.
	Follow bool `json:"follow,omitzero"`
}

// A RunReport is a run with its output as plain text, and the errors found in the output.
type RunReport struct {
	Run
	Errors []Location `json:"errors,omitempty"`
	Output string     `json:"output"`
	// Unfinished, while a run is followed, is a last line that has no end yet.
	Unfinished string `json:"unfinished,omitempty"`
	// Note says what was left out, or what to do next.
	Note string `json:"note,omitempty"`

	// LineNumbers has the number of each line of Output, and Earlier counts the matching lines before those.
	LineNumbers []int `json:"-"`
	Earlier     int   `json:"-"`
}

// A Diagnosis is a failed run written as a prompt.
type Diagnosis struct {
	Prompt string `json:"prompt"`
	// Pane is the pane of the agent that gets the prompt, or 0 if no agent in the session could take it.
	Pane PaneID `json:"pane,omitzero"`
	// Message and Waits are set if the prompt waits for that agent, as in [Told].
	Message MessageID `json:"message,omitzero"`
	Waits   Obstacle  `json:"waits,omitempty"`
}
