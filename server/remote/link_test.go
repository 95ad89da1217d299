package remote

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
)

var (
	errUnreachable = errors.New("ssh: connect to host box port 22: Connection refused")
	errDenied      = errors.New("me@box: Permission denied (publickey)")
)

func TestThePauseBeforeTheNextAttempt(t *testing.T) {
	for name, c := range map[string]struct {
		last, lasted time.Duration
		cause        error
		want         time.Duration
	}{
		"the first failure":               {0, 0, errUnreachable, 200 * time.Millisecond},
		"it doubles":                      {time.Second, 0, errUnreachable, 2 * time.Second},
		"up to a limit":                   {8 * time.Second, 0, errUnreachable, 10 * time.Second},
		"a link that broke at once":       {time.Second, time.Second, errUnreachable, 2 * time.Second},
		"a link that lasted":              {10 * time.Second, time.Minute, errUnreachable, 200 * time.Millisecond},
		"a refused login":                 {0, 0, errDenied, 5 * time.Minute},
		"a changed host key":              {0, 0, errors.New("Host key verification failed"), 5 * time.Minute},
		"too many keys":                   {0, 0, errors.New("Received disconnect: Too many authentication failures"), 5 * time.Minute},
		"a file that the host cannot run": {0, 0, errors.New("sh: thole: Permission denied"), 200 * time.Millisecond},
		"another failure after a refusal": {5 * time.Minute, 0, errUnreachable, 10 * time.Second},
	} {
		if got := retryPause(c.last, c.lasted, c.cause); got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestAdviceOnAFailure(t *testing.T) {
	for cause, advice := range map[error]string{
		errUnreachable: "",
		errDenied:      "\nOnce that is fixed, `thole host add box me@box` connects at once",
		errNoThole:     "; `thole host add box me@box` copies this one there",
		errTooOld:      "; `thole host add box me@box` copies this one there",
	} {
		if got := (record{name: "box", target: "me@box"}).withAdvice(cause); got.Error() != cause.Error()+advice {
			t.Errorf("%v became %q", cause, got)
		}
	}
}

func TestReadingAGreeting(t *testing.T) {
	const ready = "thole-platform Linux x86_64\nthole-link 0.1.0 1\n"
	for name, c := range map[string]struct{ output, failure string }{
		"plain":                  {output: ready},
		"after a banner":         {output: "Welcome!\nthole-link is great\n\n" + ready},
		"after too much":         {output: strings.Repeat("x", maxBanner) + "\n" + ready, failure: "more than 64 KiB"},
		"thole does not start":   {output: "thole-platform Linux x86_64\n", failure: "EOF"},
		"the last line is short": {output: "thole-platform Linux x86_64\nthole-link 0.1", failure: "EOF"},
	} {
		var g greeting
		err := g.read(bufio.NewReaderSize(strings.NewReader(c.output), maxBanner))
		if c.failure != "" && !strings.Contains(fmt.Sprint(err), c.failure) || c.failure == "" && (err != nil || g != greeting{"Linux x86_64", "0.1.0", 1}) {
			t.Errorf("%s: %+v, %v", name, g, err)
		}
	}
}

func TestVersionsOfAHost(t *testing.T) {
	for version, want := range map[string]bool{"0.0.9": true, "garbage": true, api.Version: false, "99.0.0": false} {
		if got := (greeting{version: version}).outdated(); got != want {
			t.Errorf("%s is outdated: %t", version, got)
		}
	}
	for protocol, want := range map[int]string{api.Protocol - 1: "too old", api.Protocol + 1: "too new"} {
		if err := (greeting{protocol: protocol}).checkProtocol(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("protocol %d: %v", protocol, err)
		}
	}
}

func TestSSHFailsInItsOwnWords(t *testing.T) {
	for stderr, want := range map[string]string{
		"":                              "exit status 255",
		"one\r\ntwo\r\n":                "one\ntwo",
		"\x1b[2Jcleared":                "cleared",
		strings.Repeat("x", 9000) + "!": "xx!",
	} {
		var s ssh
		fmt.Fprint(&s.stderr, stderr)
		got := s.failure(errors.New("exit status 255")).Error()
		if !strings.HasSuffix(got, want) || len(got) > maxStderr+len("…") || strings.Contains(got, "\x1b") {
			t.Errorf("%.20q became %.40q, of %d bytes", stderr, got, len(got))
		}
	}
}
