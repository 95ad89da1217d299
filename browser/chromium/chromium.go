// Package chromium owns the browser's process: finding the program, starting it, and the pipe that
// carries the DevTools protocol. It opens no port, and the browser exits when the pipe closes.
package chromium

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"thole/internal/environ"
	"thole/internal/text"
)

// ErrGone is the failure of a call to a browser that has exited.
var ErrGone = errors.New("the browser exited; call again to start a new one")

// PassOn separates the cause in a [StartError] from the end of the browser's output.
const PassOn = "; pass this on to the user: "

// A StartError says that the browser exited at its start, and what it printed.
type StartError struct{ Program, Output string }

// Cause is one short line. It quotes the first line of the output that looks fatal, or else the last line.
func (e *StartError) Cause() string {
	lines := strings.Split(e.Output, "\n")
	line := lines[len(lines)-1]
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "FATAL") }); i >= 0 {
		line = lines[i]
	}
	// Chromium starts each log line with its process id, the time and a source location, in brackets.
	if _, message, found := strings.Cut(line, "] "); found && strings.HasPrefix(line, "[") {
		line = message
	}
	return strings.TrimSuffix(e.Program+" did not start: "+text.Line(text.Shorten(line, 200)), ": ")
}

func (e *StartError) Error() string { return e.Cause() + PassOn + text.Line(text.Tail(e.Output, 600)) }

// Settings say which browser to run, and how.
type Settings struct {
	// Program is a path or a name. Empty means the first browser that is installed.
	Program string
	// Visible shows windows instead of running headless.
	Visible bool
	// Args are added to the command line.
	Args []string
	// Env is the browser's whole environment.
	Env []string
}

// A Process is a running browser.
type Process struct {
	Visible bool

	cmd    *exec.Cmd
	pipe   *pipe
	client *cdp.Client
	// A send on handled succeeds only while no event is being handled.
	handled chan struct{}
	gone    chan struct{}
	reaped  chan struct{}
}

// Start runs a browser with a temporary profile. It passes each event to handle, in order and from one
// goroutine, and then passes nil when the browser has exited. handle may use [Process.Post] but not
// Call.
func Start(ctx context.Context, s Settings, handle func(*Process, *cdp.Event)) (*Process, error) {
	program, err := Find(s.Program, environ.Get(s.Env, "PATH"))
	if err != nil {
		return nil, err
	}
	dir, err := makeFolder()
	if err != nil {
		return nil, fmt.Errorf("making the browser's folder: %w", err)
	}
	p := &Process{Visible: s.Visible, handled: make(chan struct{}), gone: make(chan struct{}), reaped: make(chan struct{})}
	p.cmd = exec.Command(program, arguments(s, dir)...)
	p.cmd.Env, p.cmd.Dir = append(slices.Clone(s.Env), "TMPDIR="+dir), dir
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	log := filepath.Join(dir, "stderr")
	if err := p.spawn(log); err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", program, err), os.RemoveAll(dir))
	}
	clean, err := startJanitor(p.PID(), dir)
	if err != nil {
		p.pipe.close()
		return nil, errors.Join(fmt.Errorf("starting %s: %w", program, err), p.cmd.Wait(), os.RemoveAll(dir))
	}
	p.client = cdp.New().Start(p.pipe)
	go p.deliver(handle)

	_, err = p.Call(ctx, "", "Browser.getVersion", nil)
	if err != nil {
		stderr, _ := os.ReadFile(log)
		err = &StartError{Program: program, Output: text.Tail(strings.TrimSpace(string(stderr)), 8000)}
	}
	go p.reap(clean)
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func arguments(s Settings, dir string) []string {
	args := []string{
		"--remote-debugging-pipe", "--user-data-dir=" + dir, "--no-startup-window", "--no-first-run", "--no-default-browser-check",
		// Turn off the browser's own background activity and its use of the keyring.
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions", "--disable-default-apps",
		"--disable-component-extensions-with-background-pages", "--disable-breakpad", "--disable-field-trial-config",
		"--disable-search-engine-choice-screen", "--password-store=basic", "--use-mock-keychain",
		// Run hidden pages at full speed, and apply input at once.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		"--disable-ipc-flooding-protection", "--disable-hang-monitor", "--disable-smooth-scrolling", "--allow-pre-commit-input",
		"--disable-popup-blocking", "--disable-prompt-on-repost", "--disable-back-forward-cache",
		"--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,HttpsUpgrades,PaintHolding,RenderDocument," +
			"Prerender2,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI," +
			// On macOS Chrome would clone its own program, and it removes the clone only at a clean exit.
			"MacAppCodeSignClone",
		"--enable-features=CDPScreenshotNewSurface",
	}
	// On Linux, a middle click would give any page the text that was last selected, in whichever session.
	blink := "--blink-settings=selectionClipboardBufferAvailable=false"
	if !s.Visible {
		args = append(args, "--headless", "--hide-scrollbars", "--mute-audio")
		// Without a screen the browser tells style sheets that there is no mouse.
		blink += ",primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"
	}
	args = append(args, blink)
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium refuses to run its sandbox as root.
	}
	return append(args, s.Args...)
}

// spawn starts the command with the pipes that it expects as descriptors 3 and 4.
func (p *Process) spawn(log string) error {
	stderr, err := os.Create(log)
	if err != nil {
		return err
	}
	defer stderr.Close()
	commands, send, err := os.Pipe()
	if err != nil {
		return err
	}
	defer commands.Close()
	receive, answers, err := os.Pipe()
	if err != nil {
		return errors.Join(err, send.Close())
	}
	defer answers.Close()
	p.pipe = &pipe{send: send, receive: receive, reader: bufio.NewReaderSize(receive, 64<<10)}
	p.cmd.Stderr, p.cmd.ExtraFiles = stderr, []*os.File{commands, answers}
	if err := p.cmd.Start(); err != nil {
		p.pipe.close()
		return err
	}
	return nil
}

func (p *Process) deliver(handle func(*Process, *cdp.Event)) {
	defer close(p.gone)
	for {
		select {
		case event := <-p.client.Event():
			handle(p, event)
			if event == nil {
				return
			}
		case <-p.handled:
		}
	}
}

// reap kills the browser's remaining processes once its pipe has closed. The temporary profile needs no
// clean exit. The kill comes before Wait, so the process group's id cannot have been reused.
func (p *Process) reap(clean func()) {
	defer close(p.reaped)
	<-p.gone
	clean()
	_ = p.cmd.Wait()
}

// PID returns the id of the browser's main process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Close ends the browser and removes its folder.
func (p *Process) Close() {
	p.pipe.close()
	<-p.reaped
}

// Call sends a command and returns its result, once all the events that preceded the result have been handled.
func (p *Process) Call(ctx context.Context, session, method string, params any) ([]byte, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// A call that could not be sent blocks the client's reader until the call's context ends.
	sending, sent := context.WithCancel(ctx)
	result, err := p.client.Call(sending, session, method, params)
	sent()
	if errors.Is(err, ErrGone) {
		<-p.gone
	}
	select {
	case p.handled <- struct{}{}:
	case <-p.gone:
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, err
}

// Post sends commands in order, and does not wait for their results.
func (p *Process) Post(session proto.TargetSessionID, commands ...proto.Request) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	for _, command := range commands {
		_, _ = p.client.Call(ctx, string(session), command.ProtoReq(), command)
	}
}

// On returns a client that sends rod's typed commands to a session, or to the browser if session is empty.
func (p *Process) On(ctx context.Context, session proto.TargetSessionID) proto.Client {
	return client{p, ctx, session}
}

type client struct {
	*Process
	ctx     context.Context
	session proto.TargetSessionID
}

func (c client) GetContext() context.Context         { return c.ctx }
func (c client) GetSessionID() proto.TargetSessionID { return c.session }

// A pipe carries messages that each end in NUL.
type pipe struct {
	send, receive *os.File
	reader        *bufio.Reader
}

func (p *pipe) Send(message []byte) error {
	if _, err := p.send.Write(append(message, 0)); err != nil {
		p.close()
		return ErrGone
	}
	return nil
}

func (p *pipe) Read() ([]byte, error) {
	message, err := p.reader.ReadBytes(0)
	if err != nil {
		p.close()
		return nil, ErrGone
	}
	return message[:len(message)-1], nil
}

func (p *pipe) close() {
	_ = p.send.Close()
	_ = p.receive.Close()
}
