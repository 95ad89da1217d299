package project

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"thole/internal/text"
)

// maxStarterTasks is how many tasks a starter names.
const maxStarterTasks = 40

// Starter returns the text of a thole.toml that shows what Thole found. Its settings are commented out, so that Thole
// keeps following the project's own files until the user changes one.
func Starter(worktree Worktree, servers map[string]Server, tasks []string) string {
	var b strings.Builder
	prose := func(s string) { b.WriteString("## " + text.Line(s) + "\n") }
	settings := func(value any) {
		data, _ := toml.Marshal(value) // Strings, and lists and maps of them, always encode.
		for line := range strings.Lines(string(data)) {
			if line != "\n" && line != "[servers]\n" {
				b.WriteString("# " + line)
			}
		}
	}
	type table = map[string]any

	prose("Thole's settings for this project. The lines that start with one # show what Thole")
	prose("does without being told. To change one, remove its # and edit it.")
	b.WriteString("\n[worktree]\n")
	prose("The git-ignored files that a new session gets from the main checkout.")
	settings(table{"copy": worktree.Copy})
	prose("The command that makes a new session ready for work.")
	settings(table{"setup": worktree.Setup})
	prose("The command that runs before a session is closed, such as: docker compose down")
	settings(table{"teardown": worktree.Teardown})

	b.WriteString("\n")
	prose("Dev servers. Each gets its own $PORT in each session. Once this file has a server,")
	prose("Thole looks for no others, so remove the # from all that you want to keep.")
	if len(servers) == 0 {
		prose("Thole found none. One looks like this:")
		prose("  [servers.web]")
		prose(`  command = "./serve --port $PORT"`)
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		fields := table{"command": server.Command, "autostart": server.Autostart}
		if server.Cwd != "" && server.Cwd != "." {
			fields["cwd"] = server.Cwd
		}
		if len(server.Env) > 0 {
			fields["env"] = server.Env
		}
		if server.EnvFile != "" {
			fields["env_file"] = server.EnvFile
		}
		if server.UsualPort != 0 {
			fields["usual_port"] = server.UsualPort
		}
		b.WriteString("\n")
		settings(table{"servers": table{name: fields}})
	}

	b.WriteString("\n")
	if len(tasks) > 0 {
		prose("These tasks come from the project's own files, and need no entry here:")
	}
	for _, name := range tasks[:min(len(tasks), maxStarterTasks)] {
		prose("  " + name)
	}
	if len(tasks) > maxStarterTasks {
		prose("  and more, which `thole task list` shows")
	}
	prose("To add a task:")
	prose("  [tasks.reset-db]")
	prose(`  command = "./scripts/reset-db"`)
	prose("  confirm = true  # An agent must ask you each time.")
	return b.String()
}
