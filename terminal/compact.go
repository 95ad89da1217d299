package terminal

import (
	"runtime/debug"
	"time"
)

const (
	// Scrollback is compacted compactDelay after any pane has printed another compactAfter bytes.
	compactAfter = 256 << 10
	compactDelay = 3 * time.Second
)

// compact compresses new scrollback and returns freed memory to the system. Left alone, the garbage
// collector would hold about twice the size of all scrollback for minutes after a burst of output.
func (ps *Panes) compact() {
	for {
		select {
		case <-ps.needsCompaction.Settled():
		case <-ps.ctx.Done():
			return
		}
		for _, p := range ps.all() {
			p.mu.Lock()
			p.term.Compact()
			p.mu.Unlock()
		}
		debug.FreeOSMemory()
	}
}
