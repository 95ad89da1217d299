package locks

import (
	"context"
	"errors"
	"testing"
)

func TestEachKeyHasItsOwnLock(t *testing.T) {
	var set Set[string]
	unlock, err := set.Lock(t.Context(), "main")
	if err != nil {
		t.Fatal(err)
	}
	if _, ok := set.TryLock("login"); !ok {
		t.Error("a held lock blocked another key")
	}
	if _, ok := set.TryLock("main"); ok {
		t.Error("a held lock was taken again")
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := set.Lock(ctx, "main"); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled wait returned %v", err)
	}
	unlock()
	if _, ok := set.TryLock("main"); !ok {
		t.Error("a released lock is still held")
	}
}
