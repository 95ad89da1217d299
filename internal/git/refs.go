package git

import (
	"context"
	"strings"
)

// Heads is the prefix of a local branch's full name.
const Heads = "refs/heads/"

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
	places := []string{"refs/remotes/origin/", "refs/remotes/upstream/", Heads}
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

// usualDefaults returns the usual names of a default branch, the likeliest first.
func usualDefaults() []string { return []string{"main", "master", "trunk", "develop"} }
