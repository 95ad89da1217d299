package standing

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"thole/internal/api"
)

// A pair is two sessions, the one with the lower id first.
type pair [2]api.SessionID

// A pairResult has the files that conflict between two versions.
type pairResult struct {
	versions [2]version
	forks    [2]string
	files    []string
}

// Compare returns the standings of the sessions as they were last measured, with their conflicts among each other.
// It merges two sessions only if both have changed the same file, and one has changed since their last merge.
func (t *Tracker) Compare(ctx context.Context, sessions []api.Session) map[api.SessionID]api.Standing {
	measured, names := map[api.SessionID]*measurement{}, map[api.SessionID]string{}
	standings := map[api.SessionID]api.Standing{}
	t.forgetClosed()
	t.mu.Lock()
	for _, s := range sessions {
		m := cmp.Or(t.measured[s.ID], &measurement{})
		measured[s.ID], names[s.ID], standings[s.ID] = m, s.Name, m.standing()
	}
	t.mu.Unlock()

	temp := &scratch{}
	defer temp.remove()
	shared := sharedFiles(measured)
	for _, p := range slices.SortedFunc(maps.Keys(shared), func(a, b pair) int { return slices.Compare(a[:], b[:]) }) {
		files, err := t.conflicts(ctx, temp, p, measured[p[0]], measured[p[1]], shared[p])
		for side, id := range p {
			s, other := standings[id], p[1-side]
			s.Unknown = cmp.Or(s.Unknown, firstLine(err))
			if len(files) > 0 {
				s.Conflicts = append(s.Conflicts, api.Conflict{With: names[other], SessionID: other, Files: files})
			}
			standings[id] = s
		}
	}
	return standings
}

func (t *Tracker) forgetClosed() {
	t.mu.Lock()
	known := slices.Collect(maps.Keys(t.measured))
	t.mu.Unlock()
	closed := slices.DeleteFunc(known, t.IsOpen)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range closed {
		delete(t.measured, id)
		maps.DeleteFunc(t.merges, func(p pair, _ pairResult) bool { return p[0] == id || p[1] == id })
	}
}

// sharedFiles returns the paths that both sessions of a pair have changed. That includes a file of one session
// where the other has a folder.
func sharedFiles(measured map[api.SessionID]*measurement) map[pair][]string {
	type place struct{ repository, path string }
	changedBy := map[place][]api.SessionID{}
	for id, m := range measured {
		for name := range m.changed {
			at := place{m.checkout.CommonDir, name}
			changedBy[at] = append(changedBy[at], id)
		}
	}
	shared := map[pair][]string{}
	for id, m := range measured {
		for name := range m.changed {
			for at := name; at != "." && at != "/"; at = path.Dir(at) {
				for _, other := range changedBy[place{m.checkout.CommonDir, at}] {
					if other > id || other < id && at != name {
						p := pair{min(id, other), max(id, other)}
						shared[p] = append(shared[p], at)
					}
				}
			}
		}
	}
	return shared
}

// conflicts merges two sessions' work, unless the answer is known.
func (t *Tracker) conflicts(ctx context.Context, temp *scratch, p pair, a, b *measurement, shared []string) ([]string, error) {
	if cmp.Or(a.work.tree, a.work.head) == cmp.Or(b.work.tree, b.work.head) { // The same files cannot conflict.
		return nil, nil
	}
	result := pairResult{versions: [2]version{a.work, b.work}, forks: [2]string{a.position.Fork, b.position.Fork}}
	t.mu.Lock()
	known := t.merges[p]
	t.mu.Unlock()
	if known.versions == result.versions && known.forks == result.forks {
		return known.files, nil
	}
	files, err := temp.merge(ctx, a.checkout, a.work, b.work, shared)
	if err != nil {
		return nil, err
	}
	// If one session has more of the target's commits, the merge also finds the other's conflicts with those commits.
	// So a conflict counts only in a file that both sessions have changed, or under the new name of such a file.
	renamedByOne := func(m *measurement, name string) bool {
		return m.changed[name].Added() && slices.ContainsFunc(shared, func(old string) bool { return m.changed[old].Deleted() })
	}
	result.files = slices.DeleteFunc(files, func(name string) bool {
		return !slices.Contains(shared, name) && !renamedByOne(a, name) && !renamedByOne(b, name)
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	t.merges[p] = result
	return result.files, nil
}
