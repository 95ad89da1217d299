// Package environ reads and builds what a program inherits: its environment variables, umask, nice value and limits.
package environ

import (
	"os"
	"strings"
)

// SystemPath holds the folders in which every system keeps its programs.
const SystemPath = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"

// Desktop returns the few variables of this process that say who is logged in and on which desktop, and
// that no shell profile sets. It adds THOLE_HOME unless tholeHome is empty.
func Desktop(tholeHome string) []string {
	env := Inherit(append(Refreshed(), "HOME")...)
	if tholeHome != "" {
		env = append(env, "THOLE_HOME="+tholeHome)
	}
	return env
}

// Refreshed lists the variables of [Desktop] that the daemon updates as the user's clients connect.
func Refreshed() []string {
	return []string{"USER", "LOGNAME", "LANG", "TMPDIR", "XDG_RUNTIME_DIR",
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK"}
}

// TempDir is [os.TempDir], or /tmp if that folder has been deleted.
func TempDir() string {
	info, err := os.Stat(os.TempDir())
	if err != nil || !info.IsDir() {
		return "/tmp"
	}
	return os.TempDir()
}

// Inherit returns those of the named variables that this process has, as NAME=value.
func Inherit(names ...string) []string {
	var env []string
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Get returns a variable of env. If env has the name twice, the later entry counts, as it would for a child process.
func Get(env []string, name string) string {
	for i := len(env) - 1; i >= 0; i-- {
		if key, value, _ := strings.Cut(env[i], "="); key == name {
			return value
		}
	}
	return ""
}
