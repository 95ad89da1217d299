package harness

import (
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"thole/internal/shellenv"
)

// A Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Command prepares a program, found on the home's PATH, to run in the home.
func (h *Home) Command(program string, args ...string) *exec.Cmd {
	h.T.Helper()
	if program == "thole" {
		program = filepath.Join(Bin(h.T), program)
	}
	path, err := shellenv.LookPath(h.Env, program)
	Must(h.T, err)
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = h.Dir, h.Env, time.Second
	return cmd
}

// A Process is a command that runs beside the test, and is killed at its end.
type Process struct {
	// Stdin is nil if the command was given its own.
	Stdin          io.WriteCloser
	t              T
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Launch starts a [Home.Command], and collects the output that has not been sent elsewhere.
func (h *Home) Launch(cmd *exec.Cmd) *Process {
	h.T.Helper()
	p := &Process{t: h.T, cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	cmd.Stderr = &p.stderr
	if cmd.Stdin == nil {
		var err error
		p.Stdin, err = cmd.StdinPipe()
		Must(h.T, err)
	}
	Must(h.T, cmd.Start())
	go func() {
		_ = cmd.Wait() // The result has the exit code.
		close(p.done)
	}()
	h.T.Cleanup(p.Kill)
	return p
}

// Start starts thole.
func (h *Home) Start(args ...string) *Process { return h.Launch(h.Command("thole", args...)) }

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout returns what the process has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// AwaitOutput returns once the process has printed part.
func (p *Process) AwaitOutput(part string) {
	p.t.Helper()
	Await(p.t, "the output "+part, func() error {
		if out := p.Stdout(); !strings.Contains(out, part) {
			return errors.New("it has printed:\n" + out + p.stderr.String())
		}
		return nil
	})
}

// Kill ends the process if it still runs.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// Wait returns once the process has ended.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(2 * Patience):
		p.t.Fatalf("%v has not ended; it has printed:\n%s%s", p.cmd.Args, p.Stdout(), p.stderr.String())
	}
	return Result{Stdout: p.Stdout(), Stderr: p.stderr.String(), Code: p.cmd.ProcessState.ExitCode()}
}

// Exec runs a program to its end, with no input.
func (h *Home) Exec(program string, args ...string) Result {
	h.T.Helper()
	p := h.Launch(h.Command(program, args...))
	p.Stdin.Close()
	return p.Wait()
}

// MustExec runs a program that has to succeed, and returns its output without the last newline.
func (h *Home) MustExec(program string, args ...string) string {
	h.T.Helper()
	r := h.Exec(program, args...)
	if r.Code != 0 {
		h.T.Fatalf("%s %q ended with %d:\n%s%s", program, args, r.Code, r.Stdout, r.Stderr)
	}
	return strings.TrimSuffix(r.Stdout, "\n")
}

// Run runs thole, whether or not it succeeds.
func (h *Home) Run(args ...string) Result {
	h.T.Helper()
	return h.Exec("thole", args...)
}

// Thole runs thole, which has to succeed, and returns its output.
func (h *Home) Thole(args ...string) string {
	h.T.Helper()
	return h.MustExec("thole", args...)
}

// Fails runs thole, which has to exit with the code, and returns its error message.
func (h *Home) Fails(code int, args ...string) string {
	h.T.Helper()
	r := h.Run(args...)
	if r.Code != code {
		h.T.Fatalf("thole %q ended with %d, not %d:\n%s%s", args, r.Code, code, r.Stdout, r.Stderr)
	}
	return r.Stderr
}

// Git runs git, which has to succeed, and returns its output.
func (h *Home) Git(args ...string) string {
	h.T.Helper()
	return h.MustExec("git", args...)
}

// Decode parses JSON, such as the output of a verb with --json.
func Decode[V any](t T, data string) (v V) {
	t.Helper()
	if err := json.Unmarshal([]byte(data), &v); err != nil {
		t.Fatalf("%v in:\n%s", err, data)
	}
	return v
}
