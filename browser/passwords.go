package browser

import (
	"net/url"
	"regexp"
	"strings"
)

// parameter matches a parameter of an address as its name, its value, and any punctuation that follows in a sentence
// or a stack. A form encodes such punctuation in its values.
var parameter = regexp.MustCompile(`([?&#][^=?&#\s"]*=)([^&#\s"\\;:,]+)([^&#\s"\\]*)`)

// passwords are what the password fields of a profile's tabs have held.
type passwords map[string]bool

func (p *profile) passwordsLocked() passwords {
	all := passwords{}
	add := func(e entries) {
		for _, password := range e.Passwords {
			all[password] = true
		}
	}
	for _, t := range p.tabs {
		add(t.entered)
		for _, r := range t.log {
			add(r.entered)
		}
	}
	return all
}

// hideInAddresses masks the parameters in s whose whole value is a password, as happens when a login form is submitted
// by GET. Other text stays, because a password in development is often an ordinary word.
func (known passwords) hideInAddresses(s string) string {
	if len(known) == 0 || !strings.ContainsAny(s, "?#") {
		return s
	}
	isPassword := func(encoded string) bool {
		decoded, _ := url.QueryUnescape(encoded) // A script may not have encoded it.
		return known[decoded] || known[unescaped(encoded)] || known[encoded]
	}
	return parameter.ReplaceAllStringFunc(s, func(whole string) string {
		parts := parameter.FindStringSubmatch(whole)
		name, value, rest := parts[1], parts[2], parts[3]
		if isPassword(value + rest) {
			return name + hidden
		} else if isPassword(value) {
			return name + hidden + rest
		}
		return whole
	})
}
