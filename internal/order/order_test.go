package order

import (
	"context"
	"testing"
)

func TestACallWaitsOnlyForEarlierCallsOfItsLane(t *testing.T) {
	// With a context that has ended, Await fails exactly if it would wait.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	var q Queue
	first, second, other, third := q.Add(ended), q.Add(ended), q.Add(ended), q.Add(ended)
	check := func(when string, want ...bool) {
		t.Helper()
		for i, call := range []context.Context{first, second, other, third} {
			if waits := Await(call) != nil; waits != want[i] {
				t.Errorf("%s, call %d waits: %v", when, i+1, waits)
			}
		}
	}
	SetLane(second, "browser")
	SetLane(other, "control")
	SetLane(third, "browser")
	check("before the first call's lane is known", false, true, true, true)
	SetLane(first, "browser")
	check("once it is known", false, true, false, true)
	Leave(second)
	check("after the second has given up", false, false, false, true)
	Leave(first)
	check("after the first has ended", false, false, false, false)
}
