package remote

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/yamux"

	"thole/internal/api"
	"thole/internal/frame"
	"thole/server/remote"
	"thole/test/harness"
)

// A scripted host is reached through the real sshd, and the test says what its daemon sends.
type scripted struct {
	*harness.Host
	w   *harness.Window
	mux *yamux.Session
	// streams holds the streams that the laptop has opened, by their method or else by their kind of
	// connection.
	streams map[string]chan peerStream
}

type peerStream struct {
	*yamux.Stream
	in   *bufio.Reader
	file string
}

func (s peerStream) send(v any) { _ = json.NewEncoder(s).Encode(v) } // If the stream has closed, the next wait reports it.

func (s peerStream) report(v any) {
	s.send(harness.Args{"jsonrpc": "2.0", "method": api.StreamNotification, "params": v})
}

func fifo(h *harness.Home, name string) *os.File {
	harness.Must(h.T, syscall.Mkfifo(h.Path(name), 0o600))
	f, err := os.OpenFile(h.Path(name), os.O_RDWR, 0)
	harness.Must(h.T, err)
	h.T.Cleanup(func() { f.Close() })
	return f
}

func scriptedHost(t *testing.T) *scripted {
	t.Parallel()
	laptop := harness.New(t)
	s := &scripted{Host: laptop.SSHHost("box"), streams: map[string]chan peerStream{}}
	for _, name := range []string{"events", "approval/watch", "overview/watch", "pane/list", "lsp", "file"} {
		s.streams[name] = make(chan peerStream, 8)
	}
	// It serves one link. A second attempt finds the folder there, and fails.
	s.Write("home/.local/bin/thole", fmt.Sprintf("#!/bin/sh\nmkdir %[1]s/once || exit 1\necho %s %s %d\ncat %[1]s/out & cat >%[1]s/in; kill $!\n",
		s.Root, api.LinkMark, api.Version, api.Protocol))
	config := yamux.DefaultConfig()
	config.LogOutput, config.EnableKeepAlive = io.Discard, false
	var err error
	s.mux, err = yamux.Server(struct {
		io.ReadCloser
		io.Writer
	}{fifo(s.Home, "in"), fifo(s.Home, "out")}, config)
	harness.Must(t, err)
	go s.accept()
	adding := laptop.Start("host", "add", "box", "box")
	events := s.next("events")
	events.report(api.Event{Type: api.EventReady})
	s.streams["events"] <- events
	equal(t, "adding the host", adding.Wait().Stdout, "box is online.\n")
	s.w = laptop.Repo("notes", nil).Window()
	return s
}

func (s *scripted) accept() {
	for {
		raw, err := s.mux.AcceptStream()
		if err != nil {
			return
		}
		stream := peerStream{Stream: raw, in: bufio.NewReader(raw)}
		var opening remote.Opening
		var call api.Message
		line, _ := stream.in.ReadBytes('\n')
		_ = json.Unmarshal(line, &opening)
		if opening.Kind == api.ConnControl {
			line, _ = stream.in.ReadBytes('\n')
			_ = json.Unmarshal(line, &call)
			opening.Kind = api.ConnKind(call.Method)
		}
		stream.file = opening.File
		if s.streams[string(opening.Kind)] == nil {
			stream.Close()
		} else {
			s.streams[string(opening.Kind)] <- stream
		}
	}
}

func (s *scripted) next(name string) peerStream {
	s.T.Helper()
	harness.Until(s.T, "a stream for "+name, func() bool { return len(s.streams[name]) > 0 })
	return <-s.streams[name]
}

// ask sends a request on the stream for the user's windows, and returns a function that waits for the answer.
func (s *scripted) ask(lsp peerStream, method string, params harness.Args) (answer func() *api.Error) {
	data, _ := json.Marshal(harness.Args{"jsonrpc": "2.0", "id": "asked", "method": method, "params": params})
	_, err := lsp.Write(frame.Headers{}.Wrap(data))
	harness.Must(s.T, err)
	return func() *api.Error {
		for {
			data, err := frame.Headers{}.Read(lsp.in, api.MaxMessage)
			harness.Must(s.T, err)
			if m := harness.Decode[api.Message](s.T, string(data)); m.Method == "" {
				return m.Error
			}
		}
	}
}

func TestAHostCanCallNothingHere(t *testing.T) {
	s := scriptedHost(t)
	lsp, notes := s.next("lsp"), s.Local.In("notes")
	for method, params := range map[string]harness.Args{
		"thole/pane/new":  {"session": notes.Dir, "command": []string{"cat"}},
		"thole/trust/set": {"project": notes.Dir, "trusted": true},
		"thole/problems":  {},
	} {
		harness.Contains(t, fmt.Sprint(s.ask(lsp, method, params)()), "another machine")
	}
	equal(t, "the panes here", harness.MustCall(notes, api.DaemonStatus, api.None{}).Panes, 0)
	harness.Lacks(t, notes.Thole("trust", "list"), "\ttrusted")
	equal(t, "the questions to the editor", len(s.w.Heard("thole/problems")), 0)

	_, err := s.mux.OpenStream()
	harness.Must(t, err)
	awaitEvent(t, s.w, `"host.changed"`, "a stream of its own")
}

func TestAHostsFileNamesAndKindsAreNotTrusted(t *testing.T) {
	s := scriptedHost(t)
	lsp := s.next("lsp")
	share := func(uri string, size int, content string) *api.Error {
		answer := s.ask(lsp, "thole/show", harness.Args{"uri": uri, "kind": "image", "host": "other", "note": "a\nb\x1b[2J"})
		file := s.next("file")
		file.send(harness.Args{"size": size})
		_, _ = io.WriteString(file, content)
		file.Close()
		return answer()
	}
	profile := s.Local.Path("home/.profile")
	before, n := s.Local.Read(profile), 0
	for uri, name := range map[string]string{
		"file://" + profile:                    "_.profile",
		"file:///../../../../home/.profile":    "_.profile",
		"file:///a/..%2F..%2F..":               "_..",
		"file:///":                             "_",
		"file:///-rf%20$(x)%0A.desktop":        "_-rf __x__.desktop",
		"file:///" + strings.Repeat("x", 5000): strings.Repeat("x", 120),
	} {
		equal(t, "the answer for "+name, share(uri, 5, "words"), (*api.Error)(nil))
		n++
		shown, path := awaitShown(t, s.w, n)
		equal(t, "the copy", []string{filepath.Dir(filepath.Dir(path)), filepath.Base(path), s.Local.Read(path)},
			[]string{s.Local.Root + "/thole/data/hosts/box", name, "words"})
		equal(t, "what is shown", []string{shown.Kind, shown.Host, shown.Note}, []string{"text", "box", `a\nb\x1b[2J`})
	}
	equal(t, "the profile", s.Local.Read(profile), before)

	harness.Contains(t, fmt.Sprint(share("file:///huge", api.MaxShare+1, "")), "200 MiB")
	harness.Contains(t, fmt.Sprint(share("file:///short", 9, "words")), "could not take all")
	harness.Contains(t, fmt.Sprint(s.ask(lsp, "thole/show", harness.Args{"uri": "command:workbench.action.quit"})()), "only a file")
	equal(t, "the copies and the files shown", []int{len(received(t, s.Local)), len(s.w.Heard("thole/show"))}, []int{n, n})
}

func TestAHostsReportsAreLabelledPlainAndBounded(t *testing.T) {
	s := scriptedHost(t)
	requests := make([]api.Request, 500)
	requests[0] = api.Request{ID: "abc", Host: "other", Title: "Thole asks\nApproved."}
	s.next("approval/watch").report(api.Waiting{Requests: requests})
	equal(t, "the first request", s.w.AwaitRequests(100)[0], api.Request{ID: "box:abc", Host: "box", Title: `Thole asks\nApproved.`, Details: []string{}})

	events := s.next("events")
	events.report(api.Event{Type: api.EventHostRemoved, Data: api.Host{Name: "other"}})
	events.report(api.Event{Type: api.EventPaneChanged, Data: api.Pane{ID: 41, Title: strings.Repeat("long", 1<<14)}})
	events.report(api.Event{Type: api.EventRunEnded, Data: api.Run{ID: 42, Task: "build", Command: strings.Repeat("long", 1<<14)}})
	events.report(api.Event{Type: api.EventPaneEnded, Data: api.Pane{Title: "a\x1bb", Clients: []api.PaneClient{{PID: os.Getpid()}}}})
	awaitEvent(t, s.w, `"pane.ended"`, `"host":"box"`, `a\\x1bb`, `"clients":[{"pid":0,`)
	awaitEvent(t, s.w, `"pane.changed"`, `"id":41`)
	awaitEvent(t, s.w, `"run.ended"`, `"id":42`, `"task":"build"`)
	harness.Lacks(t, strings.Join(s.w.Heard("thole/event"), "\n"), "host.removed", "longlong")

	listing := s.Local.Start("list")
	_, _ = io.WriteString(s.next("pane/list"), `{"result": [{"id": "three"}]}`+"\n")
	harness.Contains(t, listing.Wait().Stderr, "box sent an answer that cannot be read")
	listing = s.Local.Start("list", "--host", "box")
	s.next("pane/list").send(harness.Args{"result": make([]api.None, 600_000)})
	harness.Contains(t, listing.Wait().Stderr, "more than 500000 values")
	listing = s.Local.Start("list", "--host", "box")
	go func(stream peerStream) { stream.send(strings.Repeat("x", api.MaxMessage)) }(s.next("pane/list"))
	harness.Contains(t, listing.Wait().Stderr, "box sent a message of more than 16 MiB")

	overview := s.next("overview/watch")
	overview.report(api.Overview{Hosts: []api.Host{{Name: "other"}}, Projects: []api.ProjectOverview{{Project: api.Project{Name: "shop"}}}})
	o := awaitOverview(t, s.w, "the project", func(o api.Overview) bool { return len(o.Projects) > 0 && o.Projects[len(o.Projects)-1].Name == "shop" })
	equal(t, "the project's host, and the hosts", []any{o.Projects[len(o.Projects)-1].Host, len(o.Hosts)}, []any{"box", 1})
	overview.report(api.Overview{Projects: make([]api.ProjectOverview, 100_000)})
	awaitEvent(t, s.w, `"host.changed"`, "more than 2 MiB")
	s.w.AwaitRequests(0)
}
