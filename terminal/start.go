package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/files"
	"thole/internal/proc"
	"thole/internal/shellenv"
	"thole/internal/text"
	"thole/terminal/keeper"
)

// A Spec says what to start. Only Session is required.
type Spec struct {
	Session api.Session
	Kind    api.PaneKind
	// Title fixes the pane's title. If it is empty, the title is the one that the program sets, or the
	// program's name.
	Title string
	// Label lets the caller find its pane again after a restart of the daemon. This package only stores it.
	Label string
	// Argv defaults to the user's shell. The program is looked up on the PATH of Env.
	Argv []string
	// Dir defaults to the session's directory.
	Dir string
	// Env defaults to the login shell's environment.
	Env  []string
	Size api.Size
	// Starter is the caller that starts the pane. If it called from the command line, the pane gets its
	// umask, nice value and limits.
	Starter api.Caller
	// Output receives everything that the program prints, except its queries to the terminal, before
	// the pane counts as ended. A slow Output blocks the program, and Output must not call back into
	// Panes. After it returns an error, it is not called again.
	Output io.Writer
	// Stdio, if it has three files, replaces the PTY as the standard streams. The caller closes them.
	Stdio []*os.File
	// Hold lists files that the keeper keeps open until the pane has ended, even if the daemon dies.
	Hold []*os.File
	// BeforeEnd is called after the program has exited, while the keeper still has the files in Hold.
	BeforeEnd func()
}

var defaultSize = api.Size{Cols: 200, Rows: 50}

// New answers [api.PaneNew].
func (ps *Panes) New(ctx context.Context, call api.Call, p api.NewPaneParams) (api.Pane, error) {
	spec := Spec{Session: call.Session, Title: p.Title, Argv: p.Command, Dir: p.Dir, Size: p.Size, Starter: call.Caller}
	if call.Via == api.ViaCLI {
		spec.Env = append([]string{}, call.Env...)
		if p.Session == "" {
			spec.Dir = cmp.Or(p.Dir, call.Dir)
		}
	}
	started, err := ps.Start(ctx, spec)
	return started.Pane, err
}

// Start starts a pane.
func (ps *Panes) Start(ctx context.Context, spec Spec) (Pane, error) {
	size := cmp.Or(spec.Size, defaultSize)
	if err := size.Check(); err != nil {
		return Pane{}, err
	}
	command, err := ps.command(spec)
	if err != nil {
		return Pane{}, err
	}
	starter := spec.Starter
	starter.Env, starter.Settings = nil, nil
	info := Pane{
		Pane: api.Pane{
			SessionID: spec.Session.ID, Session: spec.Session.Name, Kind: cmp.Or(spec.Kind, api.PaneShell),
			Title: cleanText(spec.Title), Size: size,
		},
		Label: spec.Label, Argv: command.Argv, Dir: command.Dir, Starter: starter,
	}
	if info.ID, err = ps.insertRow(ctx, info); err != nil {
		return Pane{}, fmt.Errorf("recording the pane: %w", err)
	}
	command.Env = append(command.Env, "THOLE_PANE="+strconv.FormatInt(int64(info.ID), 10))

	ps.launching.Lock()
	defer ps.launching.Unlock()
	ps.starting.Store(int64(info.ID))
	defer ps.starting.Store(0)
	process, err := ps.launchLocked(info.ID, command, size, spec)
	if err != nil {
		err = fmt.Errorf("starting %s: %w", text.Line(command.Argv[0]), err)
		return Pane{}, errors.Join(err, ps.deleteRow(context.WithoutCancel(ctx), info.ID))
	}
	p := ps.newPane(info, process)
	p.tap, p.beforeEnd = spec.Output, spec.BeforeEnd
	p.journal.addSize(size)
	ps.mu.Lock()
	ps.panes[p.id] = p
	ps.mu.Unlock()
	p.mu.Lock()
	p.publishLocked(api.EventPaneStarted)
	info = p.describeLocked()
	p.mu.Unlock()
	p.run()
	return info, nil
}

// AwaitStart waits until the pane that is starting is registered, if the caller may be running in that pane. A new
// pane's process may call the daemon before then, and must not be mistaken for a process outside any pane. Other
// callers do not wait, since the keeper may be slow.
func (ps *Panes) AwaitStart(c api.Caller) {
	id := ps.starting.Load()
	if id != 0 && (environ.Get(c.Env, "THOLE_PANE") == strconv.FormatInt(id, 10) || ps.underUnknownPane(c.PID)) {
		ps.launching.Lock()
		defer ps.launching.Unlock()
	}
}

// underUnknownPane reports whether a process descends from the keeper, but from no registered pane.
func (ps *Panes) underUnknownPane(pid int) bool {
	for process := range proc.Ancestors(pid) {
		if process.Parent == ps.keepers.PID() {
			_, known := ps.ByRoot(process.PID)
			return process.Parent != 0 && !known
		}
	}
	return false
}

func (ps *Panes) launchLocked(id api.PaneID, command keeper.Command, size api.Size, spec Spec) (keeper.Held, error) {
	if ps.ctx.Err() != nil || ps.stopping.Load() {
		return keeper.Held{}, errClosing
	}
	return ps.keepers.Start(id, command, size, spec.Stdio, spec.Hold)
}

var errClosing = api.Errorf(api.CodeUnavailable, "the daemon is stopping; try again")

func (ps *Panes) command(spec Spec) (keeper.Command, error) {
	c := keeper.Command{Argv: spec.Argv, Dir: cmp.Or(spec.Dir, spec.Session.Dir), Env: slices.Clone(spec.Env)}
	if !files.IsDir(c.Dir) || !filepath.IsAbs(c.Dir) {
		return c, fmt.Errorf("%s is not a directory; start the pane somewhere else", text.Line(c.Dir))
	}
	if c.Env == nil {
		c.Env = ps.opts.LoginEnv()
	}
	if len(c.Argv) == 0 {
		shell := environ.Get(c.Env, "SHELL")
		if shell == "" {
			shell = environ.Get(ps.opts.LoginEnv(), "SHELL")
		}
		c.Argv = []string{cmp.Or(shell, "/bin/sh")}
	}
	path := cmp.Or(environ.Get(c.Env, "PATH"), environ.SystemPath)
	if bin := filepath.Dir(ps.opts.Daemon.Path); !slices.Contains(filepath.SplitList(path), bin) {
		path += ":" + bin // last, so that it hides none of the user's programs
	}
	c.Env = append(slices.DeleteFunc(c.Env, describesAnotherTerminal),
		"PATH="+path, "PWD="+c.Dir, "TERM=xterm-256color", "COLORTERM=truecolor", "THOLE_SESSION="+spec.Session.Name)
	if ps.opts.HomeRoot != "" {
		c.Env = append(c.Env, "THOLE_HOME="+ps.opts.HomeRoot)
	}
	// If Claude Code finds this variable, it acts as the child of another Claude Code, and cannot be resumed.
	c.Env = shellenv.Without(c.Env, "CLAUDE_CODE_CHILD_SESSION")
	ps.addSettings(&c, spec.Starter)
	var err error
	c.Path = c.Argv[0]
	if !strings.Contains(c.Path, "/") {
		if c.Path, err = shellenv.LookPath(c.Env, c.Path); err != nil {
			return c, fmt.Errorf("there is no program %q on the PATH; install it, or give its path", c.Argv[0])
		}
	}
	return c, nil
}

// addSettings sets a command's umask, nice value and limits. They are the starter's if it called from the
// command line, and otherwise the user's current settings.
func (ps *Panes) addSettings(c *keeper.Command, starter api.Caller) {
	switch {
	case starter.Via == api.ViaCLI && starter.Settings != nil:
		c.Settings = starter.Settings
	case ps.opts.UserSettings != nil:
		c.Settings = new(ps.opts.UserSettings())
	default:
		return
	}
	encoded, _ := api.Marshal(c.Settings) // It is made of numbers.
	c.Launcher = []string{filepath.Join(filepath.Dir(ps.opts.Daemon.Path), "thole"), environ.LaunchVerb, string(encoded)}
}

// describesAnotherTerminal reports whether an environment entry describes the terminal in which `thole
// new` was typed. A program would wrongly apply it to its pane.
func describesAnotherTerminal(entry string) bool {
	switch name, _, _ := strings.Cut(entry, "="); name {
	case "TMUX", "TMUX_PANE", "STY", "ZELLIJ", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERMINFO", "TERMCAP",
		"KITTY_WINDOW_ID", "VTE_VERSION", "COLUMNS", "LINES":
		return true
	}
	return false
}

// cleanText makes a program's title or message safe to show, and shortens it.
func cleanText(s string) string { return text.Shorten(text.Line(s), 256) }
