package home

import (
	"os"
	"strings"
)

// SystemPath holds the folders in which every system keeps its programs.
const SystemPath = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"

// DesktopEnv returns the few variables of this process that say who is logged in and on which
// desktop, and that no shell profile sets. Nothing else passes from whoever starts the daemon.
func (h Home) DesktopEnv() []string {
	env := Inherit("HOME", "USER", "LOGNAME", "LANG", "TMPDIR", "XDG_RUNTIME_DIR",
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK")
	if h.Root != "" {
		env = append(env, "THOLE_HOME="+h.Root)
	}
	return env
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

// Getenv returns a variable of env. Of two with one name the later counts, as it does for a child.
func Getenv(env []string, name string) string {
	for i := len(env) - 1; i >= 0; i-- {
		if key, value, _ := strings.Cut(env[i], "="); key == name {
			return value
		}
	}
	return ""
}
