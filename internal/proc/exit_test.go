package proc

import (
	"context"
	"errors"
	"syscall"
	"testing"
	"time"
)

func TestAwaitExit(t *testing.T) {
	_, pids := start(t, `sleep 600 & echo $!; exec sleep 600`, 1)
	p, err := Get(pids[0])
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- p.AwaitExit(t.Context()) }()

	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := p.AwaitExit(brief); !errors.Is(err, context.DeadlineExceeded) || len(ended) > 0 {
		t.Fatalf("while it lives: %v, and the other wait has ended: %t", err, len(ended) > 0)
	}
	earlier := Process{PID: p.PID, Started: p.Started - 1}
	if err := earlier.AwaitExit(t.Context()); err != nil {
		t.Errorf("an earlier process with its pid: %v", err)
	}
	if err := Signal(p.PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(<-ended, p.AwaitExit(t.Context())); err != nil {
		t.Errorf("after its exit: %v", err)
	}
}
