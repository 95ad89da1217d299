package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/project"
)

// Init is [api.ProjectInit]. It never replaces a file.
func (l *Lifecycle) Init(ctx context.Context, call api.Call, target api.Target) (string, error) {
	dir := call.Session.Dir
	path := filepath.Join(project.ConfigDir(dir), project.ConfigFile)
	if files.Exists(path) {
		return "", fmt.Errorf("%s exists already; edit it, or remove it first", path)
	}
	config, err := project.ReadConfig(dir)
	if err != nil {
		return "", err
	}
	tasks, err := l.Tasks.List(ctx, call, api.TaskListParams{Target: target})
	if err != nil {
		return "", err
	}
	var names []string
	for _, t := range tasks.Tasks {
		names = append(names, t.Name)
	}
	source := project.Starter(config.Worktree, new(project.Reader).Servers(dir).ByName, names)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(source)
	err = errors.Join(err, file.Close())
	if err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}
