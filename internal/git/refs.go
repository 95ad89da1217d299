package git

import (
	"context"
	"slices"
	"strings"
)

// Heads and Remotes are the prefixes of the full names of local and remote branches.
const (
	Heads   = "refs/heads/"
	Remotes = "refs/remotes/"
)

// IsBranch reports whether a full name is that of a local or a remote branch.
func IsBranch(ref string) bool {
	return strings.HasPrefix(ref, Heads) || strings.HasPrefix(ref, Remotes)
}

// SplitBranch takes a branch's full name apart. The remote is empty for a local branch, and both parts are empty
// for a reference that is no branch.
func SplitBranch(ref string) (remote, name string) {
	if local, ok := strings.CutPrefix(ref, Heads); ok {
		return "", local
	}
	if rest, ok := strings.CutPrefix(ref, Remotes); ok {
		remote, name, _ = strings.Cut(rest, "/")
	}
	return remote, name
}

// ShortRef returns a branch's name as people write it, such as main or origin/develop.
func ShortRef(ref string) string {
	if name, ok := strings.CutPrefix(ref, Heads); ok {
		return name
	}
	return strings.TrimPrefix(ref, Remotes)
}

// A Ref says where a reference points.
type Ref struct {
	ID string
	// Target is the full name of the reference that a symbolic one stands for.
	Target string
}

// Refs holds references by their full names.
type Refs map[string]Ref

// ReadRefs returns the local and remote branches, and the references private to dir's worktree.
// env is added to git's environment.
func ReadRefs(ctx context.Context, dir string, env ...string) (Refs, error) {
	cmd := Command(ctx, dir, "for-each-ref", "--format=%(refname) %(objectname) %(symref)",
		"refs/heads", "refs/remotes", "refs/worktree", "refs/bisect", "refs/rewritten")
	cmd.Env = append(cmd.Env, env...)
	out, err := Output(cmd)
	refs := Refs{}
	for line := range strings.Lines(out) {
		name, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		id, target, _ := strings.Cut(rest, " ")
		refs[name] = Ref{ID: id, Target: target}
	}
	return refs, err
}

// Default returns the full names under which the default branch exists: on the remotes origin and
// upstream, then locally. The default branch is the one that a remote's HEAD names, or else
// the first that has a usual name such as main.
func (r Refs) Default() []string {
	places := defaultPlaces()
	var names []string
	for _, place := range places {
		if name, ok := strings.CutPrefix(r[place+"HEAD"].Target, place); ok {
			names = append(names, name)
		}
	}
	for _, name := range append(names, usualDefaults()...) {
		var found []string
		for _, place := range places {
			if r[place+name].ID != "" {
				found = append(found, place+name)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// defaultPlaces returns the prefixes under which the default branch is looked for, in order.
func defaultPlaces() []string { return []string{Remotes + "origin/", Remotes + "upstream/", Heads} }

// usualDefaults returns the usual names of a default branch, the likeliest first.
func usualDefaults() []string { return []string{"main", "master", "trunk", "develop"} }

// MayBeDefault reports whether a change of the reference with this full name may change [Refs.Default], or move one
// of the branches that it returns. It starts no process, and so does not work for a [Checkout.Reftable].
func (c Checkout) MayBeDefault(ref string) bool {
	places := defaultPlaces()
	names := append(usualDefaults(), "HEAD")
	for _, place := range places {
		if name, ok := strings.CutPrefix(ReadLine(c.CommonDir, place, "HEAD"), "ref: "+place); ok {
			names = append(names, name)
		}
	}
	return slices.ContainsFunc(places, func(place string) bool {
		name, ok := strings.CutPrefix(ref, place)
		return ok && slices.Contains(names, name)
	})
}
