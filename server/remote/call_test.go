package remote

import (
	"context"
	"errors"
	"fmt"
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

func TestAHostCannotStreamToACallThatTakesNoStream(t *testing.T) {
	near, far := net.Pipe()
	log := slog.New(slog.DiscardHandler)
	client, _ := yamux.Client(near, muxConfig(log))
	defer client.Close()
	server, _ := yamux.Server(far, muxConfig(log))
	defer server.Close()
	go func() {
		if s, err := server.AcceptStream(); err == nil {
			fmt.Fprintf(s, `{"jsonrpc":"2.0","method":%q,"params":{}}`+"\n", api.StreamNotification)
		}
	}()
	hs := &Hosts{}
	box := &host{hs: hs, record: record{name: "box"}, tried: make(chan struct{}), link: &link{name: "box", mux: client}}
	close(box.tried)
	hs.list = []*host{box}
	err := hs.Call(t.Context(), "box", Place{}, string(api.ApprovalAnswer), nil, nil, new(api.Request))
	if _, ok := errors.AsType[violation](err); !ok {
		t.Errorf("the call ended with %v", err)
	}
}
