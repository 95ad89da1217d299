// Package property_test takes random steps with sessions and their repository, and checks after each
// that no work is lost: every commit and file is in an open session or in one that can be restored.
//
// PROPERTY_SEED picks the steps, and PROPERTY_STEPS says how many there are.
package property_test

import (
	"cmp"
	"os"
	"strconv"
	"testing"

	"thole/test/harness"
)

func setting(t *testing.T, name, fallback string) uint64 {
	n, err := strconv.ParseUint(cmp.Or(os.Getenv(name), fallback), 10, 64)
	harness.Must(t, err)
	return n
}

func TestNoWorkIsLost(t *testing.T) {
	for name, hasRemote := range map[string]bool{"with a remote": true, "without a remote": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, setting(t, "PROPERTY_SEED", "1"), hasRemote)
			for range setting(t, "PROPERTY_STEPS", "120") {
				w.randomStep()
				w.verify()
			}
			// Only a restore proves that a session can be restored, so restore them all after the most
			// destructive steps.
			for _, step := range []func(){w.rewriteMain, w.prune, w.loseStore} {
				step()
				w.verify()
			}
			for _, s := range w.closedSessions() {
				w.restore(s)
				w.verify()
			}
		})
	}
}
