// Package vscode drives real VS Code: code-server with the packaged extension, in a headless Chromium.
// Its own tests check the extension; other suites and the benchmarks import it.
package vscode

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"thole/browser/chromium"
	"thole/internal/proc"
	"thole/internal/text"
	"thole/test/harness"
)

//go:embed settings.json
var settings string

// A Server is a running code-server and the browser that shows its windows. Both take seconds to start,
// and so does a window, so a suite shares them.
type Server struct {
	// Home has this code-server as the only program on its PATH.
	Home *harness.Home

	tree    proc.Tree
	url     string
	browser *rod.Browser
}

// Start runs `thole install vscode` and then code-server, until the home's test ends. The editor does
// not have thole on its PATH.
func Start(h *harness.Home) *Server {
	h.T.Helper()
	if os.Getenv("THOLE_BIN") == "" {
		build := exec.Command("make", "--silent", "-C", harness.Root(), "extension")
		if out, err := build.CombinedOutput(); err != nil {
			h.T.Fatalf("packaging the extension: %v\n%s", err, out)
		}
	}
	return start(h, "thole", "install", "vscode")
}

// StartWith is like [Start], but installs only a package of the extension.
func StartWith(h *harness.Home, vsix string) *Server {
	h.T.Helper()
	return start(h, "code-server", "--install-extension", vsix)
}

func start(h *harness.Home, installer string, args ...string) *Server {
	dir := h.In(filepath.Join(h.Root, "vscode"))
	dir.Write("data/User/settings.json", settings)
	// VSCODE_CLI keeps the editor from taking on the login shell's PATH.
	dir.Write("code-server", fmt.Sprintf(
		"#!/bin/sh\nPATH=%s VSCODE_CLI=1 EXTENSIONS_GALLERY={} exec %s --user-data-dir %[3]s/data --extensions-dir %[3]s/extensions \"$@\"\n",
		text.ShellWord(os.Getenv("PATH")), text.ShellWord(h.Command("code-server").Path), text.ShellWord(dir.Dir)))

	s := &Server{Home: dir.With("PATH=" + dir.Dir)}
	s.Home.MustExec(installer, args...)
	s.serve()
	s.browse(h)
	return s
}

func (s *Server) serve() {
	mark := proc.NewMark()
	h := s.Home.With(mark)
	process := h.Launch(h.Command("code-server", "--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry",
		"--disable-update-check", "--disable-workspace-trust", "--disable-getting-started-override", "--disable-proxy"))
	s.tree = proc.TreeOf(process.PID(), mark)
	h.T.Cleanup(func() { harness.Must(h.T, s.tree.End(context.Background(), time.Second)) })
	process.AwaitOutput("listening on http://")
	s.url = regexp.MustCompile(`http://\S+`).FindString(process.Stdout())
}

// Bridges returns the process ids of the windows' `thole lsp`.
func (s *Server) Bridges(t harness.T) []int {
	t.Helper()
	pids, err := s.tree.PIDs()
	harness.Must(t, err)
	bridge := []string{filepath.Join(harness.Bin(t), "thole"), "lsp"}
	return slices.DeleteFunc(pids, func(pid int) bool { return !slices.Equal(proc.Command(pid), bridge) })
}

func (s *Server) browse(h *harness.Home) {
	events := make(chan *cdp.Event, 64)
	process, err := chromium.Start(context.Background(), chromium.Settings{
		Env:  h.Env,
		Args: []string{"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"},
	}, func(_ *chromium.Process, event *cdp.Event) {
		if event == nil {
			close(events)
		} else {
			events <- event
		}
	})
	harness.Must(h.T, err)
	h.T.Cleanup(process.Close)
	s.browser = rod.New().Client(devtools{process, events}).NoDefaultDevice()
	harness.Must(h.T, s.browser.Connect())
	// VS Code on the desktop can always write to the clipboard. A web page can only just after a key press, unless it has this permission.
	clipboard := []proto.BrowserPermissionType{proto.BrowserPermissionTypeClipboardReadWrite, proto.BrowserPermissionTypeClipboardSanitizedWrite}
	harness.Must(h.T, proto.BrowserGrantPermissions{Permissions: clipboard}.Call(s.browser))
}

// devtools adapts the browser's DevTools pipe to rod's client interface.
type devtools struct {
	*chromium.Process
	events chan *cdp.Event
}

func (d devtools) Event() <-chan *cdp.Event { return d.events }

// Call fails for a window that has stopped answering, where rod would wait for ever.
func (d devtools) Call(ctx context.Context, session, method string, params any) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, harness.Patience)
	defer cancel()
	return d.Process.Call(ctx, session, method, params)
}
