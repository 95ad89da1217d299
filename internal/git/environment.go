package git

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"thole/internal/home"
)

// userEnv belongs to the process, like the environment that it stands in for.
var userEnv atomic.Pointer[func() []string]

// UseEnvironment has every git of this process found and run with the environment that env returns,
// instead of the process's own. A command waits for env.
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
	env := slices.DeleteFunc(source(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(misleading, name)
	})
	return append(env, "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C")
}

// Configure gives a [Command] settings as KEY, VALUE pairs, after those that its environment has.
func Configure(cmd *exec.Cmd, pairs ...string) {
	count, _ := strconv.Atoi(home.Getenv(cmd.Env, "GIT_CONFIG_COUNT")) // It is seldom set.
	for pair := range slices.Chunk(pairs, 2) {
		n := strconv.Itoa(count)
		cmd.Env = append(cmd.Env, "GIT_CONFIG_KEY_"+n+"="+pair[0], "GIT_CONFIG_VALUE_"+n+"="+pair[1])
		count++
	}
	cmd.Env = append(cmd.Env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}
