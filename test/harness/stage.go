package harness

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
)

// A stage stands in for a test, so that a program can use the harness.
type stage struct {
	failed atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

// Perform runs a script and then its cleanups, even if the script fails or is interrupted. It returns
// the exit code.
func Perform(script func(T)) int {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	s := &stage{}
	select {
	case <-begin(func() { script(s) }):
	case <-interrupted.Done():
	}
	for cleanup := s.lastCleanup(); cleanup != nil; cleanup = s.lastCleanup() {
		<-begin(cleanup)
	}
	if s.Failed() || interrupted.Err() != nil {
		return 1
	}
	return 0
}

// begin runs f in a goroutine of its own, which Fatalf may end.
func begin(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}

func (s *stage) lastCleanup() (last func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.cleanups); n > 0 {
		last, s.cleanups = s.cleanups[n-1], s.cleanups[:n-1]
	}
	return last
}

func (s *stage) Cleanup(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}

func (s *stage) Helper()      {}
func (s *stage) Failed() bool { return s.failed.Load() }

func (s *stage) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (s *stage) Errorf(format string, args ...any) {
	s.failed.Store(true)
	s.Logf(format, args...)
}

func (s *stage) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}
