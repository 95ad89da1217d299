package api

import (
	"regexp"
	"strings"
	"unicode"
)

// The methods on other hosts.
const (
	HostList Method[None, []Host] = "host/list"
	// HostAdd streams a line of progress for each step, and answers once the host is online.
	HostAdd    Method[AddHostParams, Host] = "host/add"
	HostRemove Method[HostName, None]      = "host/remove"
)

// The events of hosts. Each carries the [Host].
const (
	// EventHostChanged is sent when a host is added, comes online or goes offline.
	EventHostChanged EventType = "host.changed"
	EventHostRemoved EventType = "host.removed"
)

// LinkMark starts the line by which `thole link` says that it is ready. [Version] and [Protocol] follow.
const LinkMark = "thole-link"

// A Host is another machine with a daemon, reached through ssh.
type Host struct {
	Name string `json:"name"`
	// Target is what ssh is given as its destination.
	Target string `json:"target"`
	Online bool   `json:"online"`
	// Error says why it is offline, in ssh's own words if ssh printed an error.
	Error string `json:"error,omitempty"`
}

// HostName names a host.
type HostName struct {
	Name string `json:"name"`
}

// AddHostParams are the parameters of [HostAdd].
type AddHostParams struct {
	Name   string `json:"name"`
	Target string `json:"target"`
	// Archives is the absolute path of the folder with the release's archives, for a host of another platform.
	Archives string `json:"archives,omitempty"`
}

// Validate implements [Validator].
func (p AddHostParams) Validate() error {
	switch {
	case !regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._-]{0,31}$`).MatchString(p.Name):
		return Errorf(CodeUsage, "%q cannot name a host; use a letter, then up to 31 letters, digits, dots, dashes and underscores", p.Name)
	case p.Target == "" || p.Target[0] == '-' || strings.ContainsFunc(p.Target, func(r rune) bool { return r <= ' ' || !unicode.IsGraphic(r) }):
		return Errorf(CodeUsage, "%q is no ssh destination; give HOST, USER@HOST or ssh://USER@HOST:PORT, and put options in your ssh config", p.Target)
	}
	return nil
}

// SplitHost splits HOST:REST, as remote panes and sessions are written. A path has no host.
func SplitHost(ref string) (host, rest string) {
	if host, rest, ok := strings.Cut(ref, ":"); ok && host != "" && !strings.Contains(host, "/") {
		return host, rest
	}
	return "", ref
}

// TwoHosts is the error for a call that names two different hosts.
func TwoHosts(a, b string) error {
	return Errorf(CodeUsage, "both %s and %s are named, and a call runs on one host", a, b)
}

// OnHost writes ref as HOST:REF, or as it is for this machine.
func OnHost(host, ref string) string {
	if host == "" {
		return ref
	}
	return host + ":" + ref
}
