package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// appearLimit is how long a named element may take to appear.
	appearLimit = 2 * time.Second
	// maxCandidates is how many elements an error lists when a name matches several.
	maxCandidates = 8
	behindModal   = "(behind the modal)"
)

var (
	// outlineItem matches an element in an outline's line, as role, name and ref, or as role and ref. It also
	// matches all other quoted text, so that nothing inside quotes is taken for an element.
	outlineItem = regexp.MustCompile(`(?:\b([a-z]+) )?("(?:[^"\\]|\\.)*")(?: \[(e\d+)\])?|\b([a-z]+) \[(e\d+)\]`)
	// roleAndName matches a name as the outline writes it, with or without its role.
	roleAndName = regexp.MustCompile(`^(?:([a-z]+) +)?(".*")$`)
)

// A namedElement is an element as an outline lists it.
type namedElement struct{ role, name, ref, line string }

// refNamed returns the ref of the one element that a caller has named, as in `button "Log in"`.
func (t *turn) refNamed(written string) (string, error) {
	_, name := parseName(written)
	for end := time.Now().Add(appearLimit); ; {
		o, err := t.outline(element{}, name)
		if err != nil {
			return "", err
		}
		found := elementsNamed(o.lines, written)
		switch {
		case len(found) == 1:
			return found[0].ref, nil
		case len(found) > 1:
			for _, each := range found[:min(len(found), maxCandidates)] {
				t.show(fit([]string{each.line}, 200)...)
			}
			return "", fmt.Errorf("%d elements match %s, so nothing was done; give the ref of one", len(found), quoted(written, 100))
		case time.Now().After(end):
			return "", fmt.Errorf(`%s is not a ref, and no element has that name; give a ref such as e12, or a role and whole name such as button "Save"`, quoted(written, 100))
		}
		err = t.callTop(t.ctx, nil, "mutation", recheckInterval)
		if err != nil && !errors.Is(err, errChanged) {
			return "", err
		}
	}
}

// parseName splits what a caller wrote into a role, which may be empty, and a name.
func parseName(written string) (role, name string) {
	name = written
	if m := roleAndName.FindStringSubmatch(written); m != nil {
		role, name = m[1], unquoted(m[2])
	}
	return role, strings.Join(strings.Fields(name), " ")
}

func unquoted(s string) (plain string) {
	if json.Unmarshal([]byte(s), &plain) != nil {
		return s[1 : len(s)-1]
	}
	return plain
}

// elementsNamed returns the elements of an outline that fit a name best. Elements in an open modal are preferred to the
// rest. An exact name is the best match, then a name that differs only in case, then a role alone.
func elementsNamed(lines []string, written string) []namedElement {
	role, name := parseName(written)
	parts := [][]string{lines}
	if i := slices.Index(lines, behindModal); i >= 0 {
		parts = [][]string{lines[:i], lines[i:]}
	}
	for _, part := range parts {
		all := elementsIn(part)
		for _, fits := range []func(namedElement) bool{
			func(e namedElement) bool { return (role == "" || role == e.role) && e.name == name },
			func(e namedElement) bool { return (role == "" || role == e.role) && strings.EqualFold(e.name, name) },
			func(e namedElement) bool { return e.role == written },
		} {
			found := slices.DeleteFunc(slices.Clone(all), func(e namedElement) bool { return !fits(e) })
			if len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

func elementsIn(lines []string) (all []namedElement) {
	for _, line := range lines {
		if !strings.Contains(line, " [e") {
			continue
		}
		line = strings.TrimLeft(line, " ")
		for _, m := range outlineItem.FindAllStringSubmatch(line, -1) {
			if m[3] != "" {
				all = append(all, namedElement{m[1], unquoted(m[2]), m[3], line})
			} else if m[5] != "" {
				all = append(all, namedElement{m[4], "", m[5], line})
			}
		}
	}
	return all
}
