// Package shellenv gets the environment of the user's login shell, and keeps the user's present variables, umask
// and limits. The daemon gives them to a program that it starts when no caller has supplied its own.
package shellenv

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"thole/internal/environ"
	"thole/internal/proc"
)

// limit is how long a shell's profile or an .envrc may take.
const limit = 15 * time.Second

// accountShell returns the shell in the user's account record, or "" if that cannot be read.
func accountShell(ctx context.Context) string {
	argv := []string{"getent", "passwd", strconv.Itoa(os.Getuid())}
	if runtime.GOOS == "darwin" {
		argv = []string{"/usr/bin/id", "-P"}
	}
	entry, _ := exec.CommandContext(ctx, argv[0], argv[1:]...).Output()
	return shellIn(string(entry))
}

// shellIn returns the shell in an account record, which has seven fields on Linux and ten on macOS.
func shellIn(record string) string {
	fields := strings.Split(strings.TrimSpace(record), ":")
	return fields[len(fields)-1]
}

// ProjectEnv is [Login.Env] with what direnv adds in dir, if it is installed. It runs the project's
// code, so it is for trusted projects only.
func (l *Login) ProjectEnv(ctx context.Context, dir string) ([]string, error) {
	env := l.Env()
	direnv, err := LookPath(env, "direnv")
	if err != nil {
		return env, nil //nolint:nilerr // Without direnv there is nothing to add.
	}
	out, runErr := run(ctx, dir, env, direnv, "export", "json")
	if len(out) == 0 {
		return env, runErr
	}
	// An .envrc that the user has not allowed is an error to direnv, but still gives a valid answer.
	var changes map[string]*string
	if err := json.Unmarshal(out, &changes); err != nil {
		return nil, fmt.Errorf("reading direnv's answer in %s: %w", dir, err)
	}
	for name, value := range changes {
		env = Without(env, name)
		if value != nil {
			env = append(env, name+"="+*value)
		}
	}
	return env, nil
}

// LookPath finds a program on the PATH of env. Relative folders on it do not count.
func LookPath(env []string, program string) (string, error) {
	if filepath.IsAbs(program) {
		return exec.LookPath(program)
	}
	for _, dir := range filepath.SplitList(environ.Get(env, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}

func readEnv(ctx context.Context, shell string, flags, base []string) ([]string, error) {
	mark := rand.Text() // It separates the environment from whatever the profile prints.
	script := fmt.Sprintf("printf %s; /usr/bin/env -0; printf %[1]s", mark)
	dir, _ := os.UserHomeDir()
	out, err := run(ctx, dir, base, shell, append(flags, "-c", script)...)
	parts := strings.Split(string(out), mark)
	if len(parts) < 3 {
		return nil, errors.Join(errors.New("it did not run the command"), err)
	}
	env := strings.Split(strings.TrimSuffix(parts[len(parts)-2], "\x00"), "\x00")
	return Without(env, "PWD", "OLDPWD", "SHLVL", "_"), nil
}

func run(ctx context.Context, dir string, env []string, program string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	out, err := proc.Helper(ctx, dir, env, program, args...).Output()
	if err != nil {
		err = fmt.Errorf("running %s: %w", program, err)
	}
	return out, err
}

// Without removes the named variables from env, in place.
func Without(env []string, names ...string) []string {
	return slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}
