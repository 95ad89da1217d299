package terminal

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/terminal/keeper"
	"thole/terminal/vt"
)

// A pane's locks are taken in this order: outputMu, mu, and then the mu of its Panes.
type pane struct {
	ps   *Panes
	id   api.PaneID
	tree proc.Tree
	tty  tty
	exit <-chan int
	// done is closed when the pane has ended and all its output has been read.
	done chan struct{}
	// reading ends when the PTY is about to be closed.
	reading    context.Context
	endReading context.CancelFunc
	// killing is set when a kill begins, and the context killed is cancelled once the pane's processes are
	// gone.
	killing    atomic.Bool
	killed     context.Context
	markKilled context.CancelFunc
	keyboard

	// outputMu serialises reads of the pane's output, so that the journal, the emulator and the tap see
	// the same order. It is never held while waiting for the program.
	outputMu sync.Mutex
	// Output is read only while started is set and stopped is not.
	started, stopped bool
	journal          journal
	tap              io.Writer
	beforeEnd        func()
	// printed counts the bytes since the last request to compact the scrollback.
	printed int

	mu sync.Mutex
	// info.Title is set only if the title is fixed. describeLocked fills in State and Clients.
	info    Pane
	endedAt time.Time
	term    *vt.Terminal
	// newlines counts the newlines printed while a watch is waiting.
	newlines  int
	watches   map[*watch]struct{}
	published summary
	clients   []*client
	flood     floodMeter
	replies   []byte
	replying  bool
	activity
}

func (ps *Panes) newPane(info Pane, process keeper.Held) *pane {
	info.Tree, info.PID = process.Tree, process.Tree.Root
	p := &pane{
		ps: ps, id: info.ID, tree: process.Tree, tty: newTTY(process.Master), exit: process.Exit, done: make(chan struct{}),
		keyboard: keyboard{writing: semaphore.NewWeighted(1), sending: semaphore.NewWeighted(1)},
		journal:  ps.newJournal(info.ID), info: info, watches: map[*watch]struct{}{},
		activity: activity{busy: true, lastWork: time.Now()},
	}
	p.reading, p.endReading = context.WithCancel(context.Background())
	p.killed, p.markKilled = context.WithCancel(context.Background())
	p.check = time.AfterFunc(time.Hour, func() { ps.workers.Go(p.updateState) })
	p.check.Stop()
	p.term = vt.New(info.Cols, info.Rows, ps.opts.Scrollback())
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p.term.SetColors(ps.colors.Foreground, ps.colors.Background)
	return p
}

// restore rebuilds a pane from its journal. If the journal cannot be read, the pane loses its screen
// but keeps running.
func (ps *Panes) restore(r row, process keeper.Held) *pane {
	p := ps.newPane(r.Pane, process)
	err := p.journal.replay(func(kind api.Frame, payload []byte) {
		var size api.Size
		var marks vt.Marks
		switch {
		case kind == recordOutput:
			_, _ = p.term.Write(payload) // never fails
		case kind == recordSize && json.Unmarshal(payload, &size) == nil && size.Check() == nil:
			p.info.Size = size
			p.term.Resize(size.Cols, size.Rows)
		case kind == recordMarks && json.Unmarshal(payload, &marks) == nil:
			p.term.SetMarks(marks)
		case kind == recordDraft:
			p.draft.unknown = string(payload) == "true"
			p.journal.drafted = p.draft.unknown
		case kind == recordStatus:
			p.status = status{}
			_ = json.Unmarshal(payload, &p.status) // a damaged record leaves the status empty
		}
	})
	if err != nil {
		ps.opts.Log.Error("restoring a pane's screen", "pane", p.id, "error", err)
	}
	p.term.Drain() // the previous daemon already handled these replies and events
	p.journal.status = p.status
	p.busy, p.lastWork = p.Declared != api.PaneIdle, time.Now() // until the first updateState
	p.published = p.summaryLocked()
	return p
}

func (ps *Panes) restoreLive(r row, process keeper.Held) *pane {
	p := ps.restore(r, process)
	if size := p.tty.size(); size.Check() == nil {
		p.resize(0, func() api.Size { return size })
	}
	return p
}

func (ps *Panes) restoreEnded(r row) *pane {
	p := ps.restore(r, keeper.Held{Tree: r.Tree})
	p.info.ExitCode, p.endedAt, p.stopped = &r.exitCode, time.Unix(r.endedAt, 0), true
	close(p.done)
	return p
}

func (p *pane) run() {
	if !p.hasEnded() {
		p.outputMu.Lock()
		p.started = true
		p.outputMu.Unlock()
		p.ps.workers.Go(p.read)
		p.ps.workers.Go(p.awaitExit)
	}
}

func (p *pane) hasEnded() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *pane) endedError() error {
	return fmt.Errorf("pane %d has ended; `thole capture %[1]d` shows what it printed", p.id)
}

func (p *pane) modes() vt.Modes {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.term.Modes()
}

// A summary is the part of a pane whose changes are published as events.
type summary struct {
	state    api.PaneState
	title    string
	need     api.Need
	progress api.Progress
	size     api.Size
}

func (p *pane) summaryLocked() summary {
	s := summary{state: p.stateLocked(), title: p.info.Title, need: p.needLocked(), progress: p.info.Progress, size: p.info.Size}
	if s.title == "" {
		s.title = cleanText(cmp.Or(p.term.Title(), filepath.Base(p.info.Argv[0])))
	}
	return s
}

func (p *pane) describe() Pane {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.describeLocked()
}

func (p *pane) describeLocked() Pane {
	info, s := p.info, p.summaryLocked()
	info.State, info.Title, info.Need, info.Asking = s.state, s.title, s.need, p.Asking
	info.Clients = make([]api.PaneClient, len(p.clients))
	for i, c := range p.clients {
		info.Clients[i] = c.PaneClient
	}
	return info
}

func (p *pane) publishLocked(kind api.EventType) {
	if kind != api.EventPaneFocus {
		p.published = p.summaryLocked()
	}
	p.ps.opts.Events.Publish(api.Event{Type: kind, Session: p.info.SessionID, Pane: p.id, Data: p.describeLocked().Pane})
	p.checkWatchesLocked()
}
