package terminal

import (
	"runtime/debug"
	"time"
)

const (
	// Memory is tidied tidyDelay after any pane has printed another tidyAfter bytes.
	tidyAfter = 256 << 10
	tidyDelay = 3 * time.Second
)

// tidy compresses new scrollback, and gives back the memory that a burst of output left behind. The
// collector alone would keep as much again as all the scrollback takes, for minutes.
func (ps *Panes) tidy() {
	for {
		select {
		case <-ps.untidy.Pending():
		case <-ps.ctx.Done():
			return
		}
		select {
		case <-time.After(tidyDelay):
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
