package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/shellenv"
	"thole/internal/text"
)

const (
	// connectLimit is how long ssh and the host's daemon may take to come up.
	connectLimit = 30 * time.Second
	// maxBanner is how much a host's shell may print before Thole starts.
	maxBanner = 64 << 10
	maxStderr = 2000
)

// linkScript prints the host's platform, and then runs `thole link`.
const linkScript = `echo; echo "` + platformMark + ` $(uname -sm)"; PATH=$HOME/.local/bin:$PATH; exec thole link`

const platformMark = "thole-platform"

// An ssh is a command on a host, ready to be started.
type ssh struct {
	*exec.Cmd
	stderr stderrTail
}

// ssh prepares a script for the host's sh. It is one line with no single quote, backslash or
// exclamation mark, so that it passes through any login shell as it is.
func (hs *Hosts) ssh(ctx context.Context, target, script string) (*ssh, error) {
	env := hs.Env()
	program, err := shellenv.LookPath(env, "ssh")
	if err != nil {
		return nil, fmt.Errorf("%w; install OpenSSH's client", err)
	}
	// Whatever the user's config says, nothing of this machine is forwarded, and ssh never prompts.
	s := &ssh{Cmd: exec.CommandContext(ctx, program, "-T", "-a", "-x", "-o", "ClearAllForwardings=yes", "-o", "Tunnel=no",
		"-o", "BatchMode=yes", "-o", "ControlMaster=no", "-o", "RemoteCommand=none", "--", target, "sh -c '"+script+"'")}
	// The ssh for a jump host does not inherit BatchMode, but with no terminal and no askpass it cannot ask either.
	s.Env, s.Dir, s.Stderr = append(slices.Clone(env), "SSH_ASKPASS_REQUIRE=never"), "/", &s.stderr
	proc.Isolate(s.Cmd)
	return s, nil
}

// failure says why the command ended, with its error output if there was any.
func (s *ssh) failure(fallback error) error {
	if said := s.stderr.String(); said != "" {
		return errors.New(said)
	}
	return fallback
}

// A stderrTail keeps the end of what ssh and the host wrote to standard error.
type stderrTail struct {
	mu   sync.Mutex
	tail string
}

func (c *stderrTail) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tail = text.Tail(c.tail+string(p), maxStderr)
	return len(p), nil
}

func (c *stderrTail) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return text.Lines(strings.TrimSpace(strings.ReplaceAll(c.tail, "\r", "")))
}

func (c *stderrTail) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tail = ""
}

// isRefusal reports whether the login or the host's key was refused. Trying again does not help with either.
func isRefusal(err error) bool {
	return slices.ContainsFunc([]string{"Permission denied (", "Host key verification failed", "Too many authentication failures"},
		func(words string) bool { return strings.Contains(err.Error(), words) })
}

// A greeting is what a host reports about itself before the link starts.
type greeting struct {
	// platform is the output of uname -sm.
	platform string
	version  string
	protocol int
}

// errNoThole is the error for a host that has no thole, or a thole too old to have the link verb.
var errNoThole = errors.New("it has no Thole that can be linked to")

// dial runs `thole link` on the host. Closing the wire ends ssh, and hangUp then says why the link ended.
func (hs *Hosts) dial(ctx context.Context, target string) (_ *wire, g greeting, hangUp func() error, err error) {
	ctx, kill := context.WithCancel(ctx)
	s, err := hs.ssh(ctx, target, linkScript)
	var in *os.File
	var out io.WriteCloser
	if err == nil {
		in, out, err = s.start()
	}
	if err != nil {
		kill()
		return nil, g, nil, err
	}
	hangUp = sync.OnceValue(func() error {
		defer kill()
		// An ssh that is ending anyway gets a moment to say why.
		defer time.AfterFunc(time.Second, kill).Stop()
		out.Close()
		in.Close()
		_ = s.Wait() // The error output says more than the exit status.
		return s.failure(errors.New("the link was closed"))
	})
	_ = in.SetReadDeadline(time.Now().Add(connectLimit)) // This cannot fail on a pipe.
	buffered := bufio.NewReaderSize(in, maxBanner)
	if err := g.read(buffered); err != nil {
		why := hangUp()
		if errors.Is(err, io.EOF) {
			err = why
			// These are the shell's exit codes for a program that cannot be run, and thole's for an unknown verb.
			if g.platform != "" && slices.Contains([]int{126, 127, int(api.CodeUsage)}, s.ProcessState.ExitCode()) {
				err = errNoThole
			}
		} else if errors.Is(err, os.ErrDeadlineExceeded) {
			err = errors.Join(s.failure(nil), fmt.Errorf("ssh got no answer in %v", connectLimit))
		}
		return nil, g, nil, err
	}
	_ = in.SetReadDeadline(time.Time{})
	s.stderr.forget() // A login banner must not be reported later as the reason why the link ended.
	return &wire{Reader: buffered, out: out, close: func() { _ = hangUp() }}, g, hangUp, nil
}

// start returns the command's output, which unlike [exec.Cmd.StdoutPipe] can be given a deadline, and its input.
func (s *ssh) start() (stdout *os.File, stdin io.WriteCloser, err error) {
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer theirs.Close()
	s.Stdout = theirs
	stdin, err = s.StdinPipe()
	if err == nil {
		err = s.Start()
	}
	if err != nil {
		stdout.Close()
	}
	return stdout, stdin, err
}

// read reads the greeting, and skips whatever the host's shell prints as it starts.
func (g *greeting) read(in *bufio.Reader) error {
	for size := 0; size < maxBanner; {
		line, err := in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		size += len(line)
		if platform, ok := strings.CutPrefix(string(line), platformMark+" "); ok {
			g.platform = text.Shorten(strings.TrimSpace(platform), api.MaxName)
		} else if _, err := fmt.Sscanf(string(line), api.LinkMark+" %32s %d\n", &g.version, &g.protocol); err == nil {
			g.version = text.Line(g.version)
			return nil
		}
	}
	return fmt.Errorf("its shell printed more than %d KiB before Thole started; keep the start-up files quiet when there is no terminal", maxBanner>>10)
}
