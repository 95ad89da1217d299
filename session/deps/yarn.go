package deps

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"thole/internal/clone"
	"thole/internal/files"
)

// yarn clones the packages of Yarn 1. It does not clone Yarn's record of the install. So Yarn compares each file's size
// and time with its cache, and makes the links itself.
func (j *job) yarn(ctx context.Context) error {
	cloned, err := j.cloneEach(ctx, j.listAll(), func(name string) (clone.Options, bool) {
		opts := j.untouched()
		opts.KeepTimes = true
		info, err := os.Lstat(filepath.Join(j.from, name))
		return opts, err == nil && info.IsDir() && !j.hasInstallScript(name)
	})
	j.cloned = len(cloned)
	return err
}

// hasInstallScript reports whether the package at name, or one inside it, runs a script when it is installed. It
// reports false for a link.
func (j *job) hasInstallScript(name string) bool {
	dir := filepath.Join(j.from, name)
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return false
	}
	var manifest struct {
		Scripts struct{ Preinstall, Install, Postinstall string }
	}
	data, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil || json.Unmarshal(data, &manifest) != nil {
		return true // The manager knows best what to do with it.
	}
	scripts := manifest.Scripts.Preinstall + manifest.Scripts.Install + manifest.Scripts.Postinstall
	return scripts != "" || files.Exists(dir, "binding.gyp") || slices.ContainsFunc(j.list(filepath.Join(name, modules)), j.hasInstallScript)
}
