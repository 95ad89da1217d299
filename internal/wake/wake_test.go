package wake

import (
	"testing"
	"testing/synctest"
	"time"
)

func ready(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func TestNextWakesEveryEarlierWaiter(t *testing.T) {
	var s Signal
	first, second := s.Next(), s.Next()
	s.Notify()
	if !ready(first) || !ready(second) || ready(s.Next()) {
		t.Error("a change must wake all who waited before it, and nobody else")
	}
}

func TestPendingMergesChangesWithoutAllocating(t *testing.T) {
	var s Signal
	allocations := testing.AllocsPerRun(100, func() {
		s.Notify()
		s.Notify()
		if !ready(s.Pending()) || ready(s.Pending()) {
			t.Fatal("two changes must wake the waiter once")
		}
	})
	if allocations != 0 {
		t.Errorf("each change allocates %v times", allocations)
	}
}

func TestWhenABurstEnds(t *testing.T) {
	// There is a change every 3 seconds, from second 0 to second 27.
	for limit, want := range map[time.Duration]time.Duration{0: 31 * time.Second, 10 * time.Second: 13 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			d, start := Debouncer{Quiet: 4 * time.Second, Limit: limit}, time.Now()
			for i := range 10 {
				defer time.AfterFunc(time.Duration(3*i)*time.Second, d.Notify).Stop()
			}
			<-d.Settled()
			if got := time.Since(start); got != want {
				t.Errorf("with the limit %v the burst ended after %v, want %v", limit, got, want)
			}
		})
	}
}
