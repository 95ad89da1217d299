// Package extension installs, removes and checks Thole's extension for VS Code and its plugin for Neovim.
package extension

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"thole/extensions/nvim"
	"thole/internal/files"
	"thole/internal/health"
	"thole/internal/remove"
	"thole/internal/shellenv"
)

const nvimLoaderMark = "-- Written by `thole install nvim`."

// nvimLoader puts the plugin on the runtime path. A package under pack/ would need no loader, but would not
// load under lazy.nvim, which empties 'packpath'. lazy.nvim does keep the site folder, where the loader is.
const nvimLoader = nvimLoaderMark + `
vim.g.thole_installed_program = %s
local root = debug.getinfo(1, 'S').source:sub(2, -#'plugin/thole.lua' - 1) .. 'thole'
vim.o.runtimepath = vim.o.runtimepath .. ',' .. root:gsub(',', '\\,')
dofile(root .. '/plugin/thole.lua')
`

// nvimPaths returns the paths of the plugin and its loader in Neovim's data folder. It fails if either path holds
// something that Thole did not put there, such as the user's own settings for the plugin.
func nvimPaths() (plugin, loader string, err error) {
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", "", err
		}
		data = filepath.Join(user, ".local", "share")
	}
	site := filepath.Join(data, cmp.Or(os.Getenv("NVIM_APPNAME"), "nvim"), "site")
	plugin, loader = filepath.Join(site, "thole"), filepath.Join(site, "plugin", "thole.lua")
	content, err := os.ReadFile(loader)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if files.Exists(plugin) {
			return "", "", fmt.Errorf("%s was not put there by Thole; move it away and run this again", plugin)
		}
	case err != nil:
		return "", "", err
	case !strings.HasPrefix(string(content), nvimLoaderMark):
		return "", "", fmt.Errorf("%s was not put there by Thole; move it away and run this again", loader)
	}
	return plugin, loader, nil
}

// InstallNvim installs the plugin for the given thole program, and tells the user on out.
func InstallNvim(thole string, out io.Writer) error {
	plugin, loader, err := nvimPaths()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(loader), 0o755); err != nil {
		return err
	}
	// The old plugin stays in place until the new one is complete.
	fresh, err := os.MkdirTemp(filepath.Dir(plugin), ".thole")
	if err != nil {
		return err
	}
	defer os.RemoveAll(fresh)
	if err := os.CopyFS(fresh, nvim.Plugin); err != nil {
		return err
	}
	if err := files.Replace(loader, fmt.Appendf(nil, nvimLoader, luaString(thole)), 0o644); err != nil {
		return err
	}
	if err := remove.All(plugin); err != nil {
		return err
	}
	if err := os.Rename(fresh, plugin); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Installed the Neovim plugin in %s. Restart Neovim, and see :help thole.\n", plugin)
	return err
}

// UninstallNvim undoes [InstallNvim].
func UninstallNvim(out io.Writer) error {
	plugin, loader, err := nvimPaths()
	if err != nil {
		return err
	}
	if err := remove.All(plugin); err != nil {
		return err
	}
	report := "Removed the Neovim plugin."
	if err := os.Remove(loader); errors.Is(err, fs.ErrNotExist) {
		report = "The Neovim plugin is not installed."
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, report)
	return err
}

// luaString quotes s for Lua, whose only numeric escape is decimal.
func luaString(s string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		if c < ' ' || c == '\'' || c == '\\' {
			fmt.Fprintf(&b, `\%03d`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "'" + b.String() + "'"
}

// DiagnoseNvim checks Neovim and its plugin.
func DiagnoseNvim(ctx context.Context) health.Finding {
	if _, err := shellenv.LookPath(os.Environ(), "nvim"); err != nil {
		return health.Note.Because("not found")
	}
	found := health.CheckVersion(ctx, os.Environ(), "nvim", 0, 11)
	plugin, _, err := nvimPaths()
	if err != nil || !files.Reachable(plugin) {
		return health.Note.Because("%s. Unless a plugin manager has the plugin, run `thole install nvim`", found.Detail)
	}
	stale := fs.WalkDir(nvim.Plugin, ".", func(path string, _ fs.DirEntry, err error) error {
		want, _ := nvim.Plugin.ReadFile(path) // A folder reads as empty, both here and on disk.
		if got, _ := os.ReadFile(filepath.Join(plugin, path)); !bytes.Equal(got, want) {
			return fs.ErrInvalid
		}
		return err
	})
	if stale != nil {
		return health.Fault.Because("the plugin is not this version's; run `thole install nvim`")
	}
	return found
}
