package workers

import "testing"

func TestWaitCoversEarlierGoroutinesAndLaterOnesNeverStart(t *testing.T) {
	group, ctx := WithContext(t.Context())
	finished := false
	group.Go(func() {
		<-ctx.Done()
		group.Go(func() { t.Error("a goroutine started after Stop") })
		finished = true
	})
	group.Stop()
	group.Wait()
	if !finished {
		t.Error("Wait returned before the goroutine did")
	}
}
