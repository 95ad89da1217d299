package language

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
	"thole/internal/config"
	"thole/internal/proc"
)

func TestAFaultyServerIsNeverCleanAndLeavesNoProcess(t *testing.T) {
	const start = `say() { printf 'Content-Length: %d\r\n\r\n%s' ${#1} "$1"; }; sleep 600 & echo $$ $! >>pids; `
	for name, script := range map[string]string{
		"hangs":    `trap '' TERM; wait`,
		"crashes":  `exit 3`,
		"nonsense": `say 'not JSON'; wait`,
		"huge":     `printf 'Content-Length: 99999999999\r\n\r\n'; wait`,
		"floods":   `while :; do say '{"jsonrpc":"2.0","method":"textDocument/publishDiagnostics","params":{"uri":7}}'; done`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ss, call := serversFor(t, os.Getenv("PATH"), map[string]config.Language{
				"zig": {Command: []string{"/bin/sh", "-c", start + script}, Extensions: []string{".zig"}}}, map[string]string{"a.zig": ""})
			s, path := call.Session, filepath.Join(call.Session.Dir, "a.zig")
			var pids []byte
			for end := time.Now().Add(time.Minute); len(pids) == 0 && time.Now().Before(end); pids, _ = os.ReadFile(filepath.Join(s.Dir, "pids")) {
				got := ss.Check(t.Context(), call, Request{Paths: []string{path}, Wait: 500 * time.Millisecond})
				if len(got.Files) > 0 || len(got.Pending)+len(got.Unchecked) != 1 || len(got.Reasons) == 0 || !got.Incomplete {
					t.Fatalf("the answer is %+v", got)
				}
			}
			if len(pids) == 0 {
				t.Fatal("the server never ran")
			}
			ss.Forget(s)
			for field := range strings.FieldsSeq(string(pids)) {
				if pid, _ := strconv.Atoi(field); proc.Alive(pid) {
					t.Errorf("process %d is left", pid)
				}
			}
		})
	}
}

func TestThePauseAfterCrashesDoubles(t *testing.T) {
	now := time.Now()
	for crashes, pause := range map[int]time.Duration{0: 0, 1: time.Second, 3: 4 * time.Second, 99: longestPause} {
		for _, waited := range []time.Duration{max(pause-time.Millisecond, 0), pause} {
			srv := newServer(New(t.Context(), Options{Now: func() time.Time { return now }}), api.Session{}, target{})
			srv.crashes, srv.ended, srv.failure = crashes, now.Add(-waited), errBroken
			close(srv.gone)
			if _, err := srv.backOff(); (err != nil) != (waited < pause) {
				t.Errorf("%v after crash %d, the error is %v", waited, crashes+1, err)
			}
		}
	}
}

func TestServersEndWhenIdleOrToMakeRoom(t *testing.T) {
	var expire func()
	ss := New(t.Context(), Options{Now: time.Now, AfterFunc: func(_ time.Duration, f func()) *time.Timer { expire = f; return nil }})
	busy, idle := newServer(ss, api.Session{}, target{key: key{session: 1}}), newServer(ss, api.Session{}, target{key: key{session: 2}})
	ss.all[busy.key], ss.all[idle.key], busy.users = busy, idle, 1
	if err := ss.makeRoomLocked(1); err == nil || busy.ctx.Err() != nil || idle.ctx.Err() == nil {
		t.Fatalf("with room for one, the error is %v, and the servers are %v and %v", err, busy.ctx.Err(), idle.ctx.Err())
	}
	ss.release(busy)
	expire()
	if busy.ctx.Err() == nil {
		t.Error("the idle server still runs")
	}
}
