package task

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/proc"
	"thole/internal/project"
	"thole/internal/text"
	"thole/session/task/catalog"
)

// listingTime bounds the runners' own listings. Rails loads the whole application for one.
const listingTime = 30 * time.Second

// Defines reports whether the files in dir define a task of that name, or several.
func (ts *Tasks) Defines(dir, name string) bool {
	t, err := catalog.Read(dir, &project.Reader{}).Find(name)
	return t != nil || !errors.Is(err, catalog.ErrNoTask)
}

// lookUp returns the task of that name. If the project's files have none and the project is trusted, it asks the runners.
func (ts *Tasks) lookUp(ctx context.Context, call api.Call, c *catalog.Catalog, name string) (*catalog.Task, error) {
	t, unknown := c.Find(name)
	if !errors.Is(unknown, catalog.ErrNoTask) || !c.CanAsk(name) {
		return t, unknown
	}
	if ts.opts.Trust.Require(ctx, call.Session.Project) != nil {
		return nil, fmt.Errorf("%w (once the project is trusted, Thole also asks its runners)", unknown)
	}
	env, err := ts.env(ctx, call, true)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, listingTime)
	defer cancel()
	t, err = c.Ask(name, func(dir string, argv []string) (string, error) {
		// env finds the program on the PATH of the task, which is not the daemon's.
		output, err := proc.Helper(ctx, dir, env, "/usr/bin/env", append([]string{"LC_MESSAGES=C", "LANGUAGE=C"}, argv...)...).Output()
		// An agent is not shown the message, which may quote a secret file.
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && call.IsUser() {
			first, _, _ := strings.Cut(strings.TrimSpace(string(exit.Stderr)), "\n")
			err = fmt.Errorf("%w: %s", err, text.Line(text.Shorten(first, 300)))
		}
		return string(output), err
	})
	switch {
	case t != nil:
		return t, nil
	case err != nil:
		return nil, fmt.Errorf("%w (%w)", unknown, err)
	}
	return nil, unknown
}

// env returns the environment of a call's task. mise keeps its own list of trusted folders, and a new session is not on
// it. So if the user has trusted the project in Thole, a task that may use mise is told to trust the session's folder.
func (ts *Tasks) env(ctx context.Context, call api.Call, usesMise bool) ([]string, error) {
	env, err := ts.opts.Env(ctx, call.Caller, call.Session)
	// A colon would split the path, and so name a folder outside the session.
	if err != nil || !usesMise || strings.Contains(call.Session.Dir, ":") || ts.opts.Trust.Require(ctx, call.Session.Project) != nil {
		return env, err
	}
	const variable = "MISE_TRUSTED_CONFIG_PATHS"
	trusted := strings.TrimPrefix(environ.Get(env, variable)+":"+call.Session.Dir, ":")
	return append(env[:len(env):len(env)], variable+"="+trusted), nil
}
