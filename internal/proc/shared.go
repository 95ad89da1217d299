package proc

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Server is a shared program, such as tmux or ssh-agent, that was started in a process [Tree] and has
// detached from the tree's terminal. Other work may depend on it, so ending the tree leaves the server
// and everything under it running.
type Server struct {
	// Name is what users call it.
	Name string
	PID  int
}

// serverName returns the usual name of a detached process if it is a shared server, and otherwise "".
// orphan says that the process which started it has gone.
func serverName(name string, argv []string, orphan bool) string {
	has := func(words ...string) bool {
		return slices.ContainsFunc(argv, func(arg string) bool {
			option, _, _ := strings.Cut(arg, "=")
			return slices.Contains(words, option)
		})
	}
	first, second := "", ""
	if len(argv) > 0 {
		first = argv[0]
	}
	if len(argv) > 1 {
		second = argv[1]
	}
	switch {
	case name == "tmux: server" || name == "tmux": // Only Linux lets tmux rename itself.
		return "tmux"
	case filepath.Base(first) == "SCREEN":
		return "screen"
	case name == "zellij" && has("--server"):
		return name
	case slices.Contains([]string{"ssh-agent", "gpg-agent", "dirmngr", "keyboxd", "scdaemon", "mosh-server", "gvim"}, name):
		return name
	case name == "ssh" && (strings.HasSuffix(strings.TrimSpace(first), "[mux]") || slices.ContainsFunc(argv, asksForMaster)):
		return "ssh's ControlMaster"
	case slices.Contains([]string{"code", "code-insiders", "code-oss", "codium", "cursor"}, name) && !has("--extensionTestsPath"):
		return "VS Code"
	case filepath.Base(first) == "node" && slices.Contains(strings.Split(second, "/"), "code-server"):
		return "VS Code"
	case strings.HasPrefix(strings.ToLower(name), "emacs") && name != "emacsclient" && !has("--batch", "-batch", "--script"):
		return "Emacs"
	// Neovim in a terminal is two processes: the UI and its child, which has --embed. The child counts as a
	// server only once the UI has gone, as after :detach.
	case name == "nvim" && (has("--headless") && has("--listen") || has("--embed") && orphan):
		return "Neovim"
	case strings.HasPrefix(name, "codex") && has("app-server") && has("--listen", "daemon"):
		return "Codex's app server"
	case strings.Contains(first, "claude") && second == "daemon": // The executable's name may be a version number.
		return "Claude Code's daemon"
	case strings.TrimPrefix(name, ".") == "opencode" && second == "serve" && !has("--stdio"): // That flag marks one terminal's own server.
		return "opencode's server"
	case name == "tholed":
		return "Thole's daemon"
	}
	return ""
}

// asksForMaster reports whether an argument of ssh makes it share its connection.
func asksForMaster(arg string) bool {
	const switches = "46AaCfGgKkNnqsTtVvXxYy" // The options that take no value, other than M.
	if flags, ok := strings.CutPrefix(arg, "-"); ok && strings.HasPrefix(strings.TrimLeft(flags, switches), "M") {
		return true
	}
	setting := strings.TrimPrefix(strings.ToLower(arg), "-o")
	return strings.HasPrefix(setting, "controlmaster") && !strings.HasSuffix(setting, "no")
}

// hostOf reads one NAME=VALUE entry of a process's environment. If tmux, screen or VS Code set the entry,
// hostOf returns that program's pid, and otherwise 0.
func hostOf(entry string) int {
	name, value, _ := strings.Cut(entry, "=")
	switch name {
	case "TMUX": // SOCKET,PID,SESSION
		fields := strings.Split(value, ",")
		value = fields[max(len(fields)-2, 0)]
	case "STY": // PID.NAME
		value, _, _ = strings.Cut(value, ".")
	case "VSCODE_PID":
	default:
		return 0
	}
	pid, _ := strconv.Atoi(value)
	return pid
}

// split divides a tree's members into the processes that end with the tree, and the shared servers. What runs under
// a server is in neither list. A process in known has been told to end already, and is not spared.
func (t Tree) split(members []Process, known map[int]uint64) (own []Process, servers []Server) {
	byPID := map[int]Process{}
	for _, p := range members {
		byPID[p.PID] = p
	}
	maySpare := func(p Process) bool {
		started, isKnown := known[p.PID]
		return p.PID != t.Root && p.Session != t.Root && (!isKnown || started != p.Started)
	}
	spared, sessions := map[int]bool{}, map[int]bool{}
	under := func(p Process) bool {
		return spared[p.Parent] || sessions[p.Session] ||
			len(spared) > 0 && slices.ContainsFunc(Environ(p.PID), func(entry string) bool { return spared[hostOf(entry)] })
	}
	// Oldest first, so that a server comes before all that runs under it.
	for _, p := range slices.SortedFunc(slices.Values(members), byAge) {
		if !maySpare(p) {
			own = append(own, p)
			continue
		}
		if !under(p) {
			_, parentLives := byPID[p.Parent]
			name := ""
			if !p.onTerminal {
				name = serverName(p.Name, Command(p.PID), !parentLives)
			}
			if name == "" {
				own = append(own, p)
				continue
			}
			servers = append(servers, Server{name, p.PID})
		}
		spared[p.PID] = true
		if p.Session == p.PID {
			sessions[p.Session] = true
		}
	}
	return own, servers
}

// Servers returns the shared servers that [Tree.End] leaves running.
func (t Tree) Servers() ([]Server, error) {
	table, err := Scan(t)
	return table.Servers(t), err
}
