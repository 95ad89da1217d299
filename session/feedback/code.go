package feedback

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/config"
	"thole/internal/files"
	"thole/internal/paths"
)

// maxSource is the size of the largest file whose lines are read to tell equal errors apart.
const maxSource = 4 << 20

// placeInMessage matches the line and column of another place that a message names. They move with an edit.
var placeInMessage = regexp.MustCompile(`(?::\d+)+\b|\bline \d+`)

// A problem is an error in the code. Its path is relative to the session, and source is the text of its line.
type problem struct {
	path            string
	line            int
	message, source string
}

// A snapshot is what the language servers said at one moment.
type snapshot struct {
	errors []problem
	// whole says that all servers finished. Otherwise only the files in checked are known.
	whole   bool
	checked map[string]bool
}

func (s snapshot) covers(path string) bool { return s.whole || s.checked[path] }

// A baseline is the snapshot from before an edit, which may be read once done is closed.
type baseline struct {
	snapshot
	edit  string
	began time.Time
	done  chan struct{}
}

// Warm starts the language servers for files that an agent has read, so that they are ready by its first edit.
func (r *Reporter) Warm(a Agent, names []string) {
	if len(names) == 0 || !r.Enabled() {
		return
	}
	var cold []string
	r.with(a, func(state *agentState) {
		for _, file := range names {
			extension := filepath.Ext(file)
			if time.Since(state.warmed[extension]) > warmFor {
				state.warmed[extension] = time.Now()
				cold = append(cold, file)
			}
		}
	})
	if len(cold) > 0 {
		r.checks.Go(func() { r.Check(r.ctx, a.Session, cold, checkLimit) })
	}
}

// Before notes the errors that exist before an edit.
func (r *Reporter) Before(ctx context.Context, a Agent, e Edit) {
	if !r.Enabled() {
		return
	}
	before := &baseline{edit: e.key(), began: time.Now(), done: make(chan struct{})}
	first := false
	r.with(a, func(state *agentState) {
		state.baselines = slices.DeleteFunc(state.baselines, func(b *baseline) bool { return b.edit == before.edit })
		state.baselines = appendBounded(state.baselines, before, maxEdits)
		first = state.known == nil
	})
	stamps := stampsOf(e.Files)
	r.checks.Go(func() {
		defer close(before.done)
		taken := r.look(a.Session, e.Files)
		if slices.Equal(stamps, stampsOf(e.Files)) { // Otherwise a slow server may have seen the edit.
			before.snapshot = taken
		}
	})
	if first {
		r.runtimeErrors(a)
	}
	await(ctx, before.done)
}

// After looks for the errors that an edit has caused. [Reporter.Take] gives them.
func (r *Reporter) After(ctx context.Context, a Agent, e Edit) {
	var before *baseline
	r.with(a, func(state *agentState) {
		i := slices.IndexFunc(state.baselines, func(b *baseline) bool { return b.edit == e.key() })
		if i >= 0 {
			before = state.baselines[i]
			state.baselines = slices.Delete(state.baselines, i, i+1)
		}
	})
	if before == nil || !r.Enabled() {
		return
	}
	done := make(chan struct{})
	r.checks.Go(func() {
		defer close(done)
		after := r.look(a.Session, e.Files)
		await(r.ctx, before.done)
		if r.ctx.Err() != nil {
			return
		}
		fresh := newErrors(before.errors, after.errors, func(path string) bool { return slices.Contains(e.Files, paths.Abs(a.Session.Dir, path)) })
		r.with(a, func(state *agentState) { state.record(before, after, fresh, e.Said) })
	})
	await(ctx, done)
}

// record queues the new errors of one edit for the agent. It leaves out those that are in said, which the agent has
// already been told by its own program.
func (state *agentState) record(before *baseline, after snapshot, fresh []problem, said string) {
	state.waiting = slices.DeleteFunc(state.waiting, func(p problem) bool { // A later edit may have fixed what was found late.
		return after.checked[p.path] && !slices.ContainsFunc(after.errors, func(q problem) bool { return q.path == p.path && q.message == p.message })
	})
	if len(state.found) > maxRemembered {
		clear(state.found)
	}
	if before.whole {
		state.toldUnsure = false
	}
	for _, p := range fresh {
		headline, _, _ := strings.Cut(p.message, "\n")
		switch {
		case strings.Contains(said, p.path) && strings.Contains(said, headline):
		case !before.covers(p.path):
			state.unsure = !state.toldUnsure
		case state.found[p].Before(before.began): // Edits that overlap find the same errors.
			state.found[p] = time.Now()
			state.waiting = appendBounded(state.waiting, p, maxRemembered)
		}
	}
}

// look asks the language servers about some files.
func (r *Reporter) look(s api.Session, names []string) snapshot {
	found, complete := r.Check(r.ctx, s, names, checkLimit)
	taken := snapshot{whole: complete && len(found.Unchecked) < len(names), checked: map[string]bool{}}
	for _, path := range found.Clean {
		taken.checked[path] = true
	}
	var path string
	var lines []string
	for _, d := range found.Diagnostics {
		taken.checked[d.Path] = true
		if d.Severity != "error" {
			continue
		}
		if d.Path != path {
			path, lines = d.Path, linesOf(paths.Abs(s.Dir, d.Path))
		}
		p := problem{path: d.Path, line: d.Line, message: d.Message}
		if 0 < d.Line && d.Line <= len(lines) {
			p.source = strings.Clone(strings.TrimSpace(lines[d.Line-1]))
		}
		taken.errors = append(taken.errors, p)
	}
	return taken
}

func linesOf(path string) []string {
	content, _ := files.ReadSmall(path, maxSource) // Without its lines, a file's errors are told apart by their messages.
	return strings.Split(string(content), "\n")
}

func stampsOf(names []string) (stamps []config.Stamp) {
	for _, file := range names {
		stamps = append(stamps, config.StampOf(file))
	}
	return stamps
}

// newErrors returns the errors that have no counterpart before the edit. An edit moves lines, so errors are paired in
// two passes. The first pairs those with the same message and the same source line, even across the edited files. The
// second pairs those with the same message in the same file.
func newErrors(before, after []problem, edited func(path string) bool) []problem {
	gist := func(p problem) string { return placeInMessage.ReplaceAllString(p.message, "") }
	for _, key := range []func(problem) problem{
		func(p problem) problem {
			if edited(p.path) {
				p.path = ""
			}
			return problem{path: p.path, message: gist(p), source: p.source}
		},
		func(p problem) problem { return problem{path: p.path, message: gist(p)} },
	} {
		before, after = unpaired(before, after, key), unpaired(after, before, key)
	}
	return after
}

// unpaired returns the problems for which others has no partner with the same key. Each partner is used once.
func unpaired(problems, others []problem, key func(problem) problem) []problem {
	count := map[problem]int{}
	for _, p := range others {
		count[key(p)]++
	}
	return slices.DeleteFunc(slices.Clone(problems), func(p problem) bool {
		k := key(p)
		count[k]--
		return count[k] >= 0
	})
}
