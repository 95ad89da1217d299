package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/proc"
	"thole/terminal"
)

// An Identity says which running agent a connection belongs to.
type Identity struct {
	// actors are the agent and then the agents that ran it, the innermost first.
	actors []actor
	// ancestors are the caller's process and those above it.
	ancestors []proc.Process
	pane      terminal.Pane
}

// An actor is one running agent. It is known by its process, by its conversation, by both or by neither.
type actor struct {
	Agent
	// process is zero unless a process serves this agent alone.
	process proc.Process
	// worker is the pid of the agent's program, below any script that launches it. It is 0 if the process field was
	// only inferred from the variables that the agent sets.
	worker       int
	conversation string
	// env is the environment of something that the agent runs.
	env []string
}

// Identify finds the agent behind a caller, and the agents that ran it.
func Identify(c api.Caller, l Lineage) Identity {
	id := Identity{ancestors: ancestorsOf(c, l.Pane), pane: l.Pane}
	env, from := c.Env, 0
	for i, run := range l.Runs {
		at := slices.IndexFunc(id.ancestors, func(p proc.Process) bool { return p.PID == run.Process.PID })
		if at < 0 {
			break
		}
		a := actor{Agent: run.Agent, conversation: id.conversationIn(env, run.Agent), env: env}
		if run.ServesMany {
			id.actors, id.ancestors = append(id.actors, a), id.ancestors[:at]
			return id
		}
		env, from = proc.Environ(run.Process.PID), at
		// An agent may run its own program as a helper, as Codex does for its sandbox.
		if i+1 < len(l.Runs) && l.Runs[i+1].ID == a.ID && a.conversation != "" && a.conversation == environ.Get(env, a.Conversation) {
			continue
		}
		a.process, a.worker = run.Process, run.Worker
		id.actors = append(id.actors, a)
		if id.typedAt(at) && (i+1 == len(l.Runs) || !isMarked(env)) {
			return id
		}
	}

	if l.Pane.Starter.IsAgent() {
		// What an agent starts in a pane has that agent's variables, but belongs to the pane's session.
		if len(id.actors) == 0 {
			root, _ := proc.Get(l.Pane.PID) // If the pane's process has ended, the actor has none.
			id.actors = []actor{{process: root}}
		}
		return id
	}
	marked, marker, ok := InEnv(env)
	a := actor{Agent: marked, conversation: id.conversationIn(env, marked), env: env}
	// If the agent has a shared server, the variables do not distinguish the agent's process from the server's.
	if ok && marked.SharedServer == "" && from < len(id.ancestors) {
		a.process = inferProcess(id.ancestors[from:], marker)
	}
	if len(id.actors) == 0 {
		id.actors = []actor{a}
		return id
	}
	inner := id.actors[len(id.actors)-1]
	if a.process.PID == inner.process.PID {
		a.process = proc.Process{}
	}
	if a.process.PID != 0 || a.conversation != "" && a.conversation != inner.conversation {
		id.actors = append(id.actors, a)
	}
	return id
}

// forCall returns the actors for one call. An MCP call or a hook may state the agent's name and conversation, which are
// then filled in on the innermost actor.
func (id Identity) forCall(name, conversation string) []actor {
	actors := slices.Clone(id.actors)
	if len(actors) == 0 {
		actors = []actor{{}}
	}
	own := &actors[0]
	if id.pane.Starter.IsAgent() && (own.worker == 0 || conversation == id.pane.Starter.Conversation) {
		return actors
	}
	if own.Name == "" {
		own.Agent = byName(name)
	}
	if own.Name == name {
		own.conversation = cmp.Or(conversation, own.conversation)
	}
	return actors
}

// conversationIn returns the conversation that an environment names, or "" if that is the conversation that started the
// pane.
func (id Identity) conversationIn(env []string, a Agent) string {
	conversation := environ.Get(env, a.Conversation)
	if conversation == id.pane.Starter.Conversation {
		return ""
	}
	return conversation
}

// typedAt reports whether an interactive shell started the ancestor at an index.
func (id Identity) typedAt(i int) bool {
	return i+1 < len(id.ancestors) && id.ancestors[i+1].IsInteractiveShell()
}

func isMarked(env []string) bool {
	_, _, marked := InEnv(env)
	return marked
}

// ancestorsOf lists a caller's process and its ancestors, up to its pane. It stops at an ancestor whose HOME and
// THOLE_HOME both differ from the caller's, because that ancestor uses another daemon. An example is an agent that
// tests Thole itself.
func ancestorsOf(c api.Caller, pane terminal.Pane) (all []proc.Process) {
	for process := range proc.Ancestors(c.PID) {
		env := proc.Environ(process.PID)
		differs := func(name string) bool { return environ.Get(env, name) != environ.Get(c.Env, name) }
		if process.PID == 1 || environ.Get(env, "HOME") != "" && differs("HOME") && differs("THOLE_HOME") {
			break
		}
		all = append(all, process)
		if process.PID == pane.PID {
			break
		}
	}
	return all
}

// inferProcess finds the process of an agent whose program Thole does not know. The first of the ancestors has the
// agent's marker variable. The agent is either the outermost process that has the variable, or that process's parent,
// which set the variable for its children.
func inferProcess(ancestors []proc.Process, marker string) proc.Process {
	last := 0
	for last+1 < len(ancestors) && environ.Get(proc.Environ(ancestors[last+1].PID), marker) != "" {
		last++
	}
	outermost := ancestors[last]
	isCaller := outermost.Name == "thole"
	if last+1 < len(ancestors) {
		setter := ancestors[last+1]
		launches := setter.IsInteractiveShell() || isShell(setter.PID) && !isCaller && !isShell(outermost.PID)
		if !launches && !isEditorHelper(setter.PID) && !startedAtTop(setter) {
			return setter
		}
	}
	if isCaller || isEditorHelper(outermost.PID) {
		return proc.Process{}
	}
	return outermost
}

// startedAtTop reports whether a process works in / or its home folder, as services and terminal
// emulators do.
func startedAtTop(p proc.Process) bool {
	dir := startDirOf(p)
	return dir == "" || dir == "/" || dir == environ.Get(proc.Environ(p.PID), "HOME")
}

// isShell reports whether a process is a shell, which may be running a script.
func isShell(pid int) bool {
	argv := proc.Command(pid)
	return len(argv) > 0 && proc.IsInteractiveShell([]string{strings.TrimPrefix(filepath.Base(argv[0]), "-")})
}

// isEditorHelper reports whether a process is one of those in which VS Code and its relatives run the
// terminals and extensions of several windows.
func isEditorHelper(pid int) bool {
	return slices.ContainsFunc(proc.Command(pid), func(arg string) bool { return strings.Contains(arg, "--type=") })
}
