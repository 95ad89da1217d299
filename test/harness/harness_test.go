package harness

import (
	"fmt"
	"log/slog"
	"os"
	"testing"

	"thole/internal/rpc"
)

// recorder is a test that only notes its failures.
type recorder struct {
	*testing.T
	failures string
}

func (r *recorder) Errorf(format string, args ...any) { r.failures += fmt.Sprintf(format, args...) }

func TestARecoveredPanicFailsTheTest(t *testing.T) {
	inner := &recorder{}
	t.Run("a daemon logs a panic", func(t *testing.T) {
		inner.T = t
		log, err := os.Create(New(inner).Write("thole/data/logs/tholed.log", ""))
		Must(t, err)
		defer log.Close()
		defer rpc.Recover(slog.New(slog.NewTextHandler(log, nil)), &err)
		panic("out of range")
	})
	Contains(t, inner.failures, "recovered from a panic", "out of range")
}
