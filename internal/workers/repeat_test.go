package workers

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestRepeatPausesAndEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*RepeatPause+RepeatPause/2)
		defer cancel()
		calls := 0
		Repeat(ctx, func() { calls++ })
		if calls != 4 {
			t.Errorf("got %d calls, want 4", calls)
		}
	})
}
