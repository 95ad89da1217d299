// Package codex works with Codex's app server, through which a second client can answer the prompts in Codex's
// terminal. It gives a Codex that Thole starts a server of its own, and follows a conversation on any server.
package codex

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/files"
	"thole/internal/proc"
)

const (
	// noDaemon has Codex run its conversations in its own process, where no other client can reach them.
	noDaemon = "--no-daemon"
	// awaitTools has the first turn wait up to 8 seconds for MCP servers. By default it goes ahead after one.
	awaitTools = "--config=mcp_optional_startup_grace_ms=8000"
)

// settings are the parts of Codex's config.toml that decide how it is started.
type settings struct {
	Grace    *int           `toml:"mcp_optional_startup_grace_ms"`
	Servers  map[string]any `toml:"mcp_servers"`
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	} `toml:"projects"`
}

// Command returns the command line that starts Codex in a pane. argv is the plain command line, which has --no-daemon.
// The result goes through [Launch], unless a server would change how Codex behaves. Codex's shared server is never
// used, because it runs commands in the environment of whichever terminal started it.
func Command(ctx context.Context, thole string, argv, env []string, dir string) []string {
	var s settings
	content, _ := os.ReadFile(filepath.Join(ConfigDir(env), "config.toml")) // Without settings, Thole is not installed.
	if toml.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &s) != nil {
		return argv // Codex explains the mistake.
	}
	// With a server, Codex does not ask whether to trust the folder. So it gets one only in a folder that it already
	// trusts.
	served := worksWithServer(argv[1:]) && len(s.Projects) > 0 && s.trusts(checkouts(ctx, env, dir))
	if s.Servers["thole"] != nil && s.Grace == nil && slices.Contains(argv, "--") {
		argv = slices.Insert(slices.Clone(argv), 1, awaitTools)
	}
	if !served {
		return argv
	}
	return append([]string{thole, api.HelperVerb, LaunchHelper}, argv...)
}

// ConfigDir returns the folder of Codex's settings in an environment.
func ConfigDir(env []string) string {
	return cmp.Or(environ.Get(env, "CODEX_HOME"), filepath.Join(environ.Get(env, "HOME"), ".codex"))
}

// worksWithServer reports whether Codex's terminal passes all of these arguments on to a server. It refuses or
// ignores others, such as --add-dir.
func worksWithServer(args []string) bool {
	withValue := []string{"-m", "--model", "resume"}
	if !slices.Contains(args, "resume") {
		withValue = append(withValue, "-s", "--sandbox", "-a", "--ask-for-approval")
	}
	found := false
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, _, joined := strings.Cut(args[i], "=")
		switch {
		case name == noDaemon:
			found = true
		case name == "--no-alt-screen":
		case !slices.Contains(withValue, name):
			return false
		case !joined:
			i++
		}
	}
	return found
}

// trusts reports whether the first of the folders that Codex has a record of is trusted.
func (s settings) trusts(dirs []string) bool {
	for _, dir := range dirs {
		if project, recorded := s.Projects[dir]; recorded {
			return project.Trust == "trusted"
		}
	}
	return false
}

// checkouts returns a folder, the top of its checkout, and the repository's main checkout.
func checkouts(ctx context.Context, env []string, dir string) []string {
	resolved, _ := files.RealPath(dir) // Codex cannot start in a missing folder.
	out, err := proc.Helper(ctx, dir, env, "git", "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir").Output()
	if err != nil {
		return []string{resolved}
	}
	top, common, _ := strings.Cut(strings.TrimSuffix(string(out), "\n"), "\n")
	return []string{resolved, top, strings.TrimSuffix(common, "/.git")}
}
