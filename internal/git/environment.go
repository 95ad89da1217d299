package git

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"

	"thole/internal/environ"
	"thole/internal/shellenv"
)

// userEnv is global because git uses it in place of the process's environment, which is global too.
var userEnv atomic.Pointer[func() []string]

// UseEnvironment makes this process find and run git with the environment that env returns,
// instead of its own. Each command waits until env has returned.
func UseEnvironment(env func() []string) { userEnv.Store(&env) }

// misleading are the variables that would point git at another repository, index or history than the
// one in its directory, or change what its arguments and output mean.
var misleading = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_NAMESPACE",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_CEILING_DIRECTORIES",
	"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_NO_REPLACE_OBJECTS", "GIT_ATTR_SOURCE", "GIT_CONFIG",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS",
}

func environment() []string {
	source := os.Environ
	if chosen := userEnv.Load(); chosen != nil {
		source = *chosen
	}
	return Sanitize(source())
}

// Sanitize returns env as git gets it: without the variables that would mislead it, and with no prompts.
func Sanitize(env []string) []string {
	return append(shellenv.Without(slices.Clone(env), misleading...), "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C")
}

// Configure adds settings, given as KEY, VALUE pairs, to a [Command]. They override those in its environment.
func Configure(cmd *exec.Cmd, pairs ...string) {
	count, _ := strconv.Atoi(environ.Get(cmd.Env, "GIT_CONFIG_COUNT")) // It is seldom set.
	for pair := range slices.Chunk(pairs, 2) {
		n := strconv.Itoa(count)
		cmd.Env = append(cmd.Env, "GIT_CONFIG_KEY_"+n+"="+pair[0], "GIT_CONFIG_VALUE_"+n+"="+pair[1])
		count++
	}
	cmd.Env = append(cmd.Env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}
