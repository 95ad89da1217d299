package remote

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/hashicorp/yamux"

	"thole/internal/api"
)

func TestACallEndsWithItsContextWhenNothingCanBeSent(t *testing.T) {
	near, far := net.Pipe()
	defer far.Close()
	mux, err := yamux.Client(near, muxConfig(slog.New(slog.DiscardHandler)))
	if err != nil {
		t.Fatal(err)
	}
	defer mux.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	err = (&link{name: "box", mux: mux}).call(ctx, Place{}, string(api.SessionList), nil, nil, new([]api.Session))
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the call ended with %v", err)
	}
}
