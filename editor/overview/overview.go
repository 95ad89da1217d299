// Package overview builds the tree of projects, sessions and panes that the dashboards show. It also writes the
// messages that the user sends from an editor to an agent.
package overview

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/wake"
	"thole/session/change"
)

// pace is the least time between two overviews for one window, however fast titles and states change.
const pace = 150 * time.Millisecond

// Sources are where an overview comes from. Changes and Servers may be slow; the rest are not.
type Sources struct {
	Bus      *events.Bus
	Sessions func() []api.Session
	// Owner returns the open session that an absolute path lies in.
	Owner    func(path string) (api.Session, bool)
	Tabs     func(api.Session) []api.Tab
	Comments func(api.Session) int
	Messages func(api.SessionID) []api.AgentMessage
	Trust    func(context.Context, api.Project) (api.Trust, error)
	Changes  func(context.Context, api.Session) (api.Changes, error)
	Servers  func(api.Session) api.Servers
	// Verdict and Standings may be nil.
	Verdict   func(context.Context, api.Session) *api.Verdict
	Standings Standings
	// FollowFiles is [change.Feed.Follow].
	FollowFiles func(dir string, changed func(change.Kind)) (stop func())
}

// A Board keeps the overview. It does no work while no window watches.
type Board struct {
	Sources
	changed wake.Signal
	// workAdded wakes the goroutine that looks up details.
	workAdded wake.Signal

	mu       sync.Mutex
	watchers int
	// views counts, for each session, the views that show its details. A view of all sessions counts under
	// [everySession].
	views map[api.SessionID]int
	// refreshed is set by [Board.Refresh]. While it is set, every session counts as in view. It is cleared when the
	// last watcher leaves.
	refreshed bool
	stale     map[api.SessionID]detail
	details   map[api.SessionID]details
	// unmeasured has the changes that have happened since the standings were last measured.
	unmeasured map[api.SessionID]change.Kind
	standings  map[api.SessionID]api.Standing
}

// New returns a board, which [Board.Run] keeps up to date.
func New(sources Sources) *Board {
	return &Board{Sources: sources, unmeasured: map[api.SessionID]change.Kind{},
		stale: map[api.SessionID]detail{}, views: map[api.SessionID]int{}, details: map[api.SessionID]details{}}
}

// Watch is [api.OverviewWatch].
func (b *Board) Watch(ctx context.Context, call api.Call, _ api.None) (api.None, error) {
	b.mu.Lock()
	b.watchers++
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.watchers--
		b.refreshed = b.refreshed && b.watchers > 0
		b.workAdded.Notify()
	}()
	var sent api.Overview
	for {
		changed := b.changed.Next()
		if now := b.overview(ctx); !reflect.DeepEqual(now, sent) {
			if err := call.Stream(now); err != nil {
				return api.None{}, err
			}
			sent = now
		}
		paced := time.After(pace)
		select {
		case <-changed:
			<-paced
		case <-ctx.Done():
			return api.None{}, ctx.Err()
		}
	}
}

func (b *Board) overview(ctx context.Context) api.Overview {
	o := api.Overview{Projects: []api.ProjectOverview{}, Attention: []api.TabRef{}}
	for _, s := range b.Sessions() {
		if n := len(o.Projects); n == 0 || o.Projects[n-1].Project != s.Project {
			trust, err := b.Trust(ctx, s.Project)
			o.Projects = append(o.Projects, api.ProjectOverview{Project: s.Project, Trusted: err == nil && trust.Trusted})
		}
		entry := api.SessionOverview{Session: s, Tabs: b.Tabs(s), Comments: b.Comments(s), Messages: previews(b.Messages(s.ID))}
		entry.State = stateOf(entry.Tabs)
		for _, tab := range entry.Tabs {
			if tab.State == string(api.PaneAttention) {
				o.Attention = append(o.Attention, api.TabRef{SessionID: s.ID, Pane: tab.ID, Title: tab.Title, Need: tab.Need})
			} else if tab.State == string(api.PaneBusy) && tab.Kind == string(api.PaneAgent) {
				o.Busy++
			}
		}
		b.mu.Lock()
		d := b.details[s.ID]
		if standing, ok := b.standings[s.ID]; ok {
			entry.Standing = &standing
		}
		b.mu.Unlock()
		entry.Lines, entry.ChangesDigest, entry.Servers = d.lines, d.digest, d.servers
		entry.Unreviewed = d.unreviewed
		entry.Verdict = d.verdict
		project := &o.Projects[len(o.Projects)-1]
		project.Sessions = append(project.Sessions, entry)
	}
	slices.SortStableFunc(o.Attention, func(x, y api.TabRef) int { return x.Compare(y.Need) })
	return o
}

// stateOf returns a session's state. It ignores busy servers, since a server is busy whenever it prints.
func stateOf(tabs []api.Tab) api.PaneState {
	state := api.PaneIdle
	for _, tab := range tabs {
		if tab.State == string(api.PaneAttention) {
			return api.PaneAttention
		} else if tab.State == string(api.PaneBusy) && tab.Kind != string(api.PaneServer) {
			state = api.PaneBusy
		}
	}
	return state
}
