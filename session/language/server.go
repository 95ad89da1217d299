package language

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
	"golang.org/x/time/rate"

	"thole/internal/api"
	"thole/internal/config"
	"thole/internal/files"
	"thole/internal/frame"
	"thole/internal/proc"
	"thole/internal/rpc"
	"thole/internal/text"
	"thole/internal/wake"
)

const (
	// stuckAfter is how long a server may leave every request unanswered before it is replaced.
	stuckAfter = 2 * time.Minute
	// maxQueued is how many messages may wait for a server that does not read.
	maxQueued = 8192
	// messageRate is how many messages of a server are handled in a second, so that a flood costs little.
	messageRate = 5000
	endGrace    = 200 * time.Millisecond
)

// watchdog runs a server, and kills its process group when descriptor 3 reaches its end. Only the daemon holds the
// other end of that pipe, so this works even if the daemon is killed.
const watchdog = `(read -r _ <&3; kill -KILL 0) </dev/null >/dev/null 2>&1 & exec "$@" 3<&-`

var (
	errStopped = errors.New("it was stopped")
	errMissing = errors.New("no language server")
)

type object = map[string]any

// A server is one run of a language server.
type server struct {
	target
	owner   *Servers
	session api.Session
	ctx     context.Context
	stop    context.CancelCauseFunc
	// gone is closed when the server's processes have ended. After that, failure says why and ended says when.
	gone    chan struct{}
	failure error
	ended   time.Time

	started   time.Time
	crashes   int
	installed []config.Stamp
	users     int
	used      time.Time
	idle      *time.Timer

	conn    *rpc.Conn
	queue   chan []byte
	limiter *rate.Limiter
	// turn is a lock that can be waited for with a context. It guards tree and open, so only one question at a time
	// tells the server about files.
	turn chan struct{}
	tree *tree
	open map[string]*document

	changed wake.Signal
	mu      sync.Mutex
	state
}

// state is what a server has said.
type state struct {
	initialized, pulls bool
	// working has the tokens of the work that is in progress.
	working map[string]bool
	// published and pulled are the diagnostics that it has sent by itself, and those that it was asked for.
	published, pulled map[string]report
	// generation counts the changes that it has been told of.
	generation int
	// active is when it was last told of a change, or last reported work or diagnostics.
	active time.Time
	// waitingSince is the time of the first request that was sent after the server's last answer.
	waitingSince time.Time
	lastStderr   string
	// health is "ok", "warning" or "error" for a server that reports it, and healthReason is the reason.
	health, healthReason string
	// overflowed says that reports were dropped.
	overflowed bool
	// secrets are the strings in the secret files that it may read.
	secrets literals
}

func newServer(ss *Servers, s api.Session, t target) *server {
	srv := &server{target: t, owner: ss, session: s, started: ss.Now(), gone: make(chan struct{}), queue: make(chan []byte, maxQueued),
		limiter: rate.NewLimiter(messageRate, messageRate), turn: make(chan struct{}, 1), open: map[string]*document{},
		state: state{working: map[string]bool{}, published: map[string]report{}, pulled: map[string]report{}}}
	srv.ctx, srv.stop = context.WithCancelCause(ss.ctx)
	return srv
}

// run finds the program, starts it, and returns once it has ended.
func (srv *server) run() {
	defer close(srv.gone)
	env, err := srv.owner.Env(srv.ctx, srv.session)
	var argv []string
	if err == nil {
		argv, err = srv.language.find(env, upward(srv.session.Dir, filepath.Dir(srv.sample)))
	}
	if err == nil {
		err = srv.language.checkRustupProxy(srv.ctx, env, srv.root, argv[0])
	}
	if err != nil {
		srv.failure = fmt.Errorf("%w for %s: %w", errMissing, srv.name, err)
		srv.stop(srv.failure)
		return // This does not count as a crash, so the next question looks for the program again.
	}
	srv.stop(srv.serve(env, argv))
	srv.update(func() {
		srv.failure = fmt.Errorf("the %s language server ended: %w", srv.name, context.Cause(srv.ctx))
		if srv.lastStderr != "" {
			srv.failure = fmt.Errorf("%w; its last output was %q", srv.failure, srv.lastStderr)
		}
	})
	srv.ended = srv.owner.Now()
	srv.owner.Log.Info("a language server ended", "session", srv.session.Name, "language", srv.name, "cause", context.Cause(srv.ctx))
}

func (srv *server) serve(env, argv []string) error {
	if err := proc.CheckDescriptors(); err != nil {
		return err
	}
	lifeline, held, err := os.Pipe()
	if err != nil {
		return err
	}
	defer held.Close()
	defer lifeline.Close()
	mark := proc.NewMark()
	cmd := proc.Helper(context.WithoutCancel(srv.ctx), srv.root, append(env, mark, noDownloads), "/bin/sh", append([]string{"-c", watchdog, "sh"}, argv...)...)
	cmd.ExtraFiles, cmd.Stderr = []*os.File{lifeline}, stderrTail{srv}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	processes := proc.TreeOf(cmd.Process.Pid, mark)
	srv.conn = rpc.New(rpc.Socket{WriteCloser: outbox{srv}, In: bufio.NewReader(out)}, frame.Headers{})
	srv.tree = newTree(srv.owner.Watcher, srv.followed(), srv.language)
	var running sync.WaitGroup
	running.Go(func() { srv.write(in) })
	running.Go(func() {
		srv.conn.Serve(srv.ctx, srv.owner.Log, srv.handle)
		srv.stop(errBroken)
	})
	running.Go(func() {
		process, err := proc.Get(cmd.Process.Pid)
		if err != nil || process.AwaitExit(srv.ctx) == nil {
			srv.stop(errBroken) // A child may keep its output open.
		}
	})
	if err := srv.initialize(); err != nil {
		srv.stop(fmt.Errorf("it failed to start: %w", err))
	}
	<-srv.ctx.Done()
	if err := processes.End(context.WithoutCancel(srv.ctx), endGrace); err != nil {
		srv.owner.Log.Warn("ending a language server", "language", srv.name, "error", err)
	}
	_ = cmd.Wait() // It has been killed, or the cause is known.
	running.Wait()
	srv.turn <- struct{}{} // No question gets the turn again.
	srv.tree.close()
	srv.tree, srv.open = nil, nil
	return nil
}

var errBroken = errors.New("it exited, or sent something that is not LSP")

// followed returns the folder whose changes the server is told of. A root may use packages elsewhere in its checkout.
func (srv *server) followed() string {
	if srv.session.Kind == api.KindFolder {
		return srv.root
	}
	return srv.session.Dir
}

func (srv *server) initialize() error {
	srv.tree.refresh(srv.ctx, nil)
	documents := object{"publishDiagnostics": object{"versionSupport": true}, "synchronization": object{"didSave": true},
		"documentSymbol": object{"hierarchicalDocumentSymbolSupport": true}, "hover": object{"contentFormat": []string{"markdown", "plaintext"}}}
	if srv.language.style == perFile {
		documents["diagnostic"] = object{"dynamicRegistration": true}
	}
	var answer struct {
		Capabilities struct{ DiagnosticProvider any }
	}
	var options any
	if len(srv.language.command) > 0 {
		options = srv.language.settings[filepath.Base(srv.language.command[0])]
	}
	err := srv.ask(srv.ctx, protocol.MethodInitialize, object{
		"processId": os.Getpid(), "clientInfo": object{"name": "Thole"}, "rootUri": uri.File(srv.root), "initializationOptions": options,
		"workspaceFolders": []object{{"uri": uri.File(srv.root), "name": filepath.Base(srv.root)}},
		"capabilities": object{"textDocument": documents, "window": object{"workDoneProgress": true},
			"experimental": object{"serverStatusNotification": true},
			"workspace":    object{"configuration": true, "didChangeWatchedFiles": object{"dynamicRegistration": true}}},
	}, &answer)
	if err != nil {
		return err
	}
	srv.send(protocol.MethodInitialized, object{})
	srv.update(func() {
		offered := answer.Capabilities.DiagnosticProvider != nil && srv.language.style == perFile
		srv.initialized, srv.pulls, srv.active = true, srv.pulls || offered || srv.language.alwaysPulls, time.Now()
	})
	return nil
}

// setting returns a section of the language's settings.
func (srv *server) setting(section string) any {
	settings := srv.language.settings
	for _, dir := range upward(srv.session.Dir, srv.root) {
		for _, name := range []string{".venv", "venv"} {
			if python := filepath.Join(dir, name, "bin", "python"); srv.name == "python" && files.Exists(python) {
				settings = merged(object{"python": object{"pythonPath": python}}, settings)
			}
		}
	}
	var value any = settings
	for name := range strings.FieldsFuncSeq(section, func(r rune) bool { return r == '.' }) {
		table, _ := value.(object)
		value = table[name]
	}
	return value
}

func (srv *server) update(change func()) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	change()
	srv.changed.Notify()
}

// await returns nil once a condition on the state holds.
func (srv *server) await(ctx context.Context, holds func() bool) error {
	for {
		next := srv.changed.Next()
		srv.mu.Lock()
		done := holds()
		srv.mu.Unlock()
		if done {
			return srv.ctx.Err()
		}
		select {
		case <-next:
		case <-ctx.Done():
			return ctx.Err()
		case <-srv.ctx.Done():
			return srv.ctx.Err()
		}
	}
}

func (srv *server) ask(ctx context.Context, method string, params, result any) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(srv.ctx, cancel)()
	srv.update(func() {
		if srv.waitingSince.IsZero() {
			srv.waitingSince = srv.owner.Now()
		}
	})
	err := srv.conn.Ask(ctx, method, params, result)
	if ctx.Err() == nil {
		srv.update(func() { srv.waitingSince = time.Time{} })
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		srv.stop(errBroken)
	}
	return err
}

func (srv *server) send(method string, params any) {
	if err := srv.conn.Send(context.WithoutCancel(srv.ctx), method, params); err != nil {
		srv.stop(errBroken)
	}
}

// stuck reports whether the server has answered nothing for a long time, without reporting work either.
func (srv *server) stuck() bool {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	return !srv.waitingSince.IsZero() && srv.owner.Now().Sub(srv.waitingSince) > stuckAfter && len(srv.working) == 0
}

// backOff decides whether a server that has stopped by itself may start again. It returns the number of crashes in a
// row, or an error if it is too early.
func (srv *server) backOff() (crashes int, err error) {
	ended, failure := srv.owner.Now(), context.Cause(srv.ctx)
	select {
	case <-srv.gone:
		ended, failure = srv.ended, srv.failure
	default:
	}
	if ended.IsZero() {
		return 0, nil
	}
	if srv.crashes == 0 || ended.Sub(srv.started) > steadyAfter {
		return 1, nil
	}
	pause := min(firstPause<<min(srv.crashes-1, 10), longestPause)
	if left := pause - srv.owner.Now().Sub(ended); left > 0 {
		return 0, fmt.Errorf("%w. It can start again in %v", failure, left.Truncate(time.Second)+time.Second)
	}
	return srv.crashes + 1, nil
}

// write sends the queued messages to the server's standard input.
func (srv *server) write(in io.Writer) {
	for {
		select {
		case message := <-srv.queue:
			if _, err := in.Write(message); err != nil {
				srv.stop(errBroken)
			}
		case <-srv.ctx.Done():
			return
		}
	}
}

// An outbox queues messages, so that a server that has stopped reading blocks nobody.
type outbox struct{ srv *server }

func (o outbox) Write(message []byte) (int, error) {
	select {
	case o.srv.queue <- message: // The connection never reuses a message.
		return len(message), nil
	default:
		o.srv.stop(errors.New("it stopped reading"))
		return 0, io.ErrClosedPipe
	}
}

func (o outbox) Close() error {
	o.srv.stop(errBroken)
	return nil
}

// A stderrTail keeps the end of a server's standard error.
type stderrTail struct{ srv *server }

func (c stderrTail) Write(output []byte) (int, error) {
	_ = c.srv.limiter.Wait(c.srv.ctx) // It fails only once the server is ending.
	c.srv.mu.Lock()
	defer c.srv.mu.Unlock()
	c.srv.lastStderr = text.Line(strings.TrimSpace(string(output[max(len(output)-300, 0):])))
	return len(output), nil
}
