// Package chaos_test keeps many sessions at work while the daemon and Chromium are killed at random. It
// then checks that nothing acknowledged is lost and that nothing is left over.
//
// CHAOS_SEED repeats a run's choices. CHAOS_STORM and CHAOS_CALM lengthen its two halves, as in
// CHAOS_STORM=10m, and CHAOS_PAUSE puts a rest after each round.
package chaos_test

import (
	"cmp"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"thole/test/harness"
)

const (
	sessions   = 20
	panesEach  = 5
	atOnce     = 3 // sessions that act in one round
	fewest     = 24
	latestKill = 40 * time.Millisecond // into a round
)

func setting(t *testing.T, name string) time.Duration {
	d, err := time.ParseDuration(cmp.Or(os.Getenv(name), "0"))
	harness.Must(t, err)
	return d
}

func TestChaos(t *testing.T) {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("CHAOS_SEED"), "1"), 10, 64)
	harness.Must(t, err)
	w := newWorld(t, seed)
	rounds := func(span time.Duration, each func(n int)) {
		for n, end := 0, time.Now().Add(span); (n < fewest || time.Now().Before(end)) && !t.Failed(); n++ {
			each(n)
			<-time.After(setting(t, "CHAOS_PAUSE"))
		}
	}

	rounds(setting(t, "CHAOS_STORM"), func(n int) {
		if n%6 == 5 {
			w.round(w.killChromium)
		} else {
			w.round(w.killDaemon)
		}
	})
	w.verify()

	// A leak shows only in a daemon that keeps running.
	before := w.rest()
	var samples []usage
	rounds(setting(t, "CHAOS_CALM"), func(n int) {
		if n%100 == 10 {
			w.round(w.killChromium)
		} else {
			w.round(func() {})
		}
		samples = append(samples, w.usage())
	})
	w.verify()
	w.awaitNoMoreThan(before)
	checkFlat(t, samples)
	w.stop()
	t.Logf("seed %d: %d rounds; the daemon was killed %d times and Chromium %d", seed, w.rounds, w.daemonKills, w.chromiumKills)
}

// round makes a few sessions act at the same time, and kills a process at a random moment meanwhile.
func (w *world) round(blow func()) {
	w.rounds++
	var acting sync.WaitGroup
	var picked []*session
	for _, i := range w.random.Perm(sessions)[:atOnce] {
		picked = append(picked, w.sessions[i])
		w.sessions[i].comeAndGo()
	}
	if w.rounds%6 == 0 {
		harness.Contains(w.t, w.visitor.Call("browser_navigate", harness.Args{"url": w.site}), "Open for business")
		acting.Go(func() { w.visitor.Go("browser_reload", nil).Wait() })
	}
	for _, s := range picked {
		acting.Go(s.act)
	}
	<-time.After(time.Duration(w.random.Int64N(int64(latestKill))))
	blow()
	acting.Wait()
	w.Thole("session", "list") // It starts a daemon, unless the keeper has.
	for _, s := range picked {
		s.settle()
	}
}

// checkFlat compares the resource use in the last third of a run with that in the second. In the first
// third, bounded stores such as the ended panes are still filling up.
func checkFlat(t *testing.T, samples []usage) {
	var heaps []float64
	for part := range slices.Chunk(samples, max((len(samples)+2)/3, 1)) {
		heap, resident := median(part, func(u usage) float64 { return u.heap }), median(part, func(u usage) float64 { return u.resident })
		t.Logf("a third of the calm, %d rounds: heap %.1f MiB, resident %.1f MiB", len(part), heap, resident)
		heaps = append(heaps, heap)
	}
	if len(heaps) == 3 && heaps[2] > heaps[1]*1.1+4 {
		t.Errorf("the heap grew from %.1f to %.1f MiB", heaps[1], heaps[2])
	}
}

func median(samples []usage, of func(usage) float64) float64 {
	var values []float64
	for _, u := range samples {
		values = append(values, of(u))
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
