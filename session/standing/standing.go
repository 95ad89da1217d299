// Package standing works out where each session stands: its commits against its target branch, its uncommitted work,
// and what it would conflict with. It works only when asked, and changes nothing in a repository.
package standing

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/locks"
)

// maxMeasured is how many sessions a listing looks at together.
const maxMeasured = 4

// Options are what a [Tracker] needs.
type Options struct {
	// Sessions is [api.SessionList].
	Sessions func(context.Context, api.Call, api.None) ([]api.Session, error)
	IsOpen   func(api.SessionID) bool
	// Tree returns the tree of a session's present files, and the folder that holds the objects which the repository lacks.
	Tree func(context.Context, api.Session) (tree, objects string, err error)
	// ReadTips, ReadPosition and ReadWork are the functions of those names in session/worktree.
	ReadTips     func(git.Checkout, git.Refs) git.Tips
	ReadPosition func(ctx context.Context, c git.Checkout, tips git.Tips, env []string) (git.Position, error)
	ReadWork     func(context.Context, git.Checkout) (dirty bool, paused *api.Paused, err error)
}

// Stale says which parts of a session's last measurement may be out of date.
type Stale struct {
	// Refs are the branches and the checked-out commit. Work is the files, the index and any paused operation.
	Refs, Work bool
}

// A Tracker remembers what it has found out, so that only what has changed is worked out again.
type Tracker struct {
	Options
	// measuring keeps an older measurement of a session from replacing a newer one.
	measuring locks.Set[api.SessionID]

	mu       sync.Mutex
	measured map[api.SessionID]*measurement
	merges   map[pair]pairResult
}

// A measurement is all that is known of one session by itself. It does not change once it is stored.
type measurement struct {
	checkout git.Checkout
	tips     git.Tips
	// tipsRead is when git was asked for the branches that the tips come from.
	tipsRead time.Time
	position git.Position
	dirty    bool
	paused   *api.Paused
	work     version
	// changed has the files of the session's own work.
	changed git.Diff
	// againstTarget has the files that would conflict with the target.
	againstTarget []string
	err           error
}

// branches are the references of a repository, as git gave them when it was asked at a certain time.
type branches struct {
	refs  git.Refs
	asked time.Time
}

func readBranches(ctx context.Context, c git.Checkout) (branches, error) {
	asked := time.Now()
	refs, err := git.ReadRefs(ctx, c.Top, "GIT_DIR="+c.GitDir)
	if err != nil {
		return branches{}, err
	}
	return branches{refs, asked}, nil
}

// New returns a tracker that knows nothing yet.
func New(o Options) *Tracker {
	return &Tracker{Options: o, measured: map[api.SessionID]*measurement{}, merges: map[pair]pairResult{}}
}

// List is [api.SessionStandings]. An agent sees only its own session, so it hears of no conflict with another.
func (t *Tracker) List(ctx context.Context, call api.Call, p api.None) ([]api.ListedSession, error) {
	sessions, err := t.Sessions(ctx, call, p)
	if err != nil {
		return nil, err
	}
	var running errgroup.Group
	running.SetLimit(maxMeasured)
	// The worktrees of a repository share its branches, so git lists them once.
	shared := map[string]func() branches{}
	for _, s := range sessions {
		c, ok := git.At(s.Dir)
		if ok && shared[c.CommonDir] == nil {
			shared[c.CommonDir] = sync.OnceValue(func() branches {
				b, _ := readBranches(ctx, c) // Each session then asks for itself, and reports the error.
				return b
			})
		}
		read := shared[c.CommonDir]
		running.Go(func() error {
			var known branches
			if read != nil {
				known = read()
			}
			t.measure(ctx, s, Stale{Refs: true, Work: true}, known)
			return nil
		})
	}
	_ = running.Wait() // A failure is stored in its measurement.
	standings := t.Compare(ctx, sessions)
	listed := make([]api.ListedSession, len(sessions))
	for i, s := range sessions {
		listed[i] = api.ListedSession{Session: s, Standing: standings[s.ID]}
	}
	return listed, ctx.Err()
}

// Measure looks at one session again, after a change.
func (t *Tracker) Measure(ctx context.Context, s api.Session, stale Stale) {
	t.measure(ctx, s, stale, branches{})
}

// measure is [Tracker.Measure] for a caller that may have read the branches already.
func (t *Tracker) measure(ctx context.Context, s api.Session, stale Stale, known branches) {
	unlock, err := t.measuring.Lock(ctx, s.ID)
	if err != nil {
		return
	}
	defer unlock()
	t.mu.Lock()
	old := t.measured[s.ID]
	t.mu.Unlock()

	now := &measurement{}
	if c, ok := git.At(s.Dir); ok && !c.Bare() {
		if old == nil || old.err != nil || old.checkout != c {
			old, stale = &measurement{checkout: c}, Stale{Refs: true, Work: true}
		}
		*now = *old
		now.err = t.update(ctx, s, now, stale, known)
	}
	if ctx.Err() != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.measured[s.ID] = now
}

// update brings a copy of the last measurement up to date.
func (t *Tracker) update(ctx context.Context, s api.Session, m *measurement, stale Stale, known branches) (err error) {
	old := *m
	m.changed, m.againstTarget = nil, nil
	temp := &scratch{}
	defer temp.remove()
	if stale.Refs {
		if err := t.updateTips(ctx, m, known); err != nil {
			return err
		}
	}
	if m.tips != old.tips {
		env, err := temp.env(m.checkout)
		if err != nil {
			return err
		}
		m.position, err = t.ReadPosition(ctx, m.checkout, m.tips, env)
		if err != nil {
			return err
		}
	}
	if stale.Work || m.tips.Head != old.tips.Head {
		m.dirty, m.paused, err = t.ReadWork(ctx, m.checkout)
		if err != nil {
			return err
		}
		m.work = version{head: m.tips.Head}
		if m.paused != nil { // The files are halfway between two versions, and say nothing of the result.
			m.work = version{}
		} else if m.dirty && m.tips.Head != "" {
			m.work.tree, m.work.objects, err = t.Tree(ctx, s)
			if err != nil {
				return err
			}
		}
	}
	if m.work == old.work && m.position == old.position && m.tips == old.tips {
		m.changed, m.againstTarget = old.changed, old.againstTarget
		return nil
	}
	return m.findOwnWork(ctx, temp)
}

// updateTips uses the known branches, unless they are older than the last tips or lack the checkout's own branch.
func (t *Tracker) updateTips(ctx context.Context, m *measurement, known branches) error {
	if known.asked.After(m.tipsRead) {
		m.tips, m.tipsRead = t.ReadTips(m.checkout, known.refs), known.asked
		if m.tips.Head != "" {
			return nil
		}
	}
	own, err := readBranches(ctx, m.checkout)
	m.tips, m.tipsRead = t.ReadTips(m.checkout, own.refs), own.asked
	return err
}

// findOwnWork lists the files that the session has changed, and merges them with the target.
func (m *measurement) findOwnWork(ctx context.Context, temp *scratch) (err error) {
	p := m.position
	since := cmp.Or(p.Fork, m.work.head)
	if m.work.head == "" || m.work.tree == "" && (p.Merged || since == m.work.head) {
		return nil
	}
	if p.Merged || m.tips.OnDefault { // These commits are in the target, so other sessions conflict with them there.
		since = m.work.head
	}
	m.changed, err = temp.changedFiles(ctx, m.checkout, since, m.work)
	if err != nil {
		return err
	}
	if p.Behind > 0 && p.Fork != "" {
		m.againstTarget, err = temp.merge(ctx, m.checkout, m.work, version{head: p.Target.ID}, slices.Collect(maps.Keys(m.changed)))
	}
	return err
}

func (m *measurement) standing() api.Standing {
	p := m.position
	s := api.Standing{
		Target: git.ShortRef(p.Target.Ref), Ahead: p.Ahead, Behind: p.Behind, Merged: p.Merged && m.paused == nil,
		Dirty: m.dirty, Paused: m.paused, Conflicts: []api.Conflict{}, Unknown: firstLine(m.err),
	}
	if len(m.againstTarget) > 0 {
		s.Conflicts = append(s.Conflicts, api.Conflict{With: s.Target, Files: m.againstTarget})
	}
	return s
}

func firstLine(err error) string {
	if err == nil {
		return ""
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
