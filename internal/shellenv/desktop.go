package shellenv

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"thole/internal/environ"
)

// maxEarlier bounds the list of values that have been replaced.
const maxEarlier = 64

// A desktop holds the variables of the user's login session, such as DISPLAY and SSH_AUTH_SOCK. It is never changed in
// place.
type desktop struct {
	env []string
	// earlier has the entries that env had before, the latest first. When a login over ssh ends, the
	// desktop's ssh agent is found here.
	earlier []string
}

// changes returns the names of the variables that a client would change. A client that lacks a variable, as
// one run by cron does, leaves it alone. TMPDIR is the exception, since most users have none.
func (d desktop) changes(client []string) []string {
	return slices.DeleteFunc(environ.Refreshed(), func(name string) bool {
		value := environ.Get(client, name)
		return value == environ.Get(d.env, name) || value == "" && name != "TMPDIR"
	})
}

// with returns the desktop with the client's values of the named variables.
func (d desktop) with(client, names []string) desktop {
	for _, name := range names {
		old := name + "=" + environ.Get(d.env, name)
		others := slices.DeleteFunc(slices.Clone(d.earlier), func(entry string) bool { return entry == old })
		d.earlier = append([]string{old}, others[:min(len(others), maxEarlier)]...)
		d.env = with(slices.Clone(d.env), name, environ.Get(client, name))
	}
	return d
}

// present returns the variables. If one names a file that is gone, it gets the latest of its earlier values whose file
// exists.
func (d desktop) present() []string {
	env := slices.Clone(d.env)
	if isGone("TMPDIR", environ.Get(env, "TMPDIR")) {
		env = Without(env, "TMPDIR")
	}
	for _, entry := range d.earlier {
		name, value, _ := strings.Cut(entry, "=")
		if value != "" && isGone(name, environ.Get(env, name)) && !isGone(name, value) {
			env = with(env, name, value)
		}
	}
	return env
}

// isAbandonedSocket reports whether an entry names the socket of an ssh agent that was killed. A shell in tmux
// may keep such an entry for weeks.
func isAbandonedSocket(entry string) bool {
	path, ok := strings.CutPrefix(entry, "SSH_AUTH_SOCK=")
	if !ok {
		return false
	}
	info, err := os.Stat(path)
	if err != nil || info.Mode().Type() != fs.ModeSocket {
		return false
	}
	conn, err := net.DialTimeout("unix", path, time.Second)
	if err == nil {
		conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}

// with sets a variable of env in place, or removes it if value is empty.
func with(env []string, name, value string) []string {
	env = Without(env, name)
	if value == "" {
		return env
	}
	return append(env, name+"="+value)
}
