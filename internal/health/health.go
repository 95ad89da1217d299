// Package health holds the findings of `thole doctor`. Each installer checks what it has installed.
package health

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"thole/internal/command"
)

// A Verdict says whether a part of the setup works.
type Verdict string

// The verdicts. A note is about something that the user may not want or need.
const (
	OK    Verdict = "ok"
	Note  Verdict = "note"
	Fault Verdict = "fault"
)

// A Finding is one line of `thole doctor`. Unless all is well, its detail ends with what to do.
type Finding struct {
	Subject string  `json:"subject"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
}

// Because returns a finding with this verdict, and with the detail on one line.
func (v Verdict) Because(format string, args ...any) Finding {
	return Finding{Verdict: v, Detail: strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")}
}

// CheckVersion checks that a program runs, and is no older than major.minor.
func CheckVersion(ctx context.Context, env []string, program string, major, minor int) Finding {
	out, err := command.Output(ctx, env, program, "--version")
	if err != nil {
		return Fault.Because("%v; install it, or put it on the login shell's PATH", err)
	}
	// A script that launches the program may print something of its own first.
	first := regexp.MustCompile(`.*\d\.\d.*`).FindString(out)
	var version []int
	for _, number := range regexp.MustCompile(`\d+`).FindAllString(first, 2) {
		n, _ := strconv.Atoi(number) // The match has only digits, and an absurdly long number does no harm.
		version = append(version, n)
	}
	if slices.Compare(version, []int{major, minor}) < 0 {
		return Fault.Because("%s is too old; install %d.%d or later", first, major, minor)
	}
	return OK.Because("%s", first)
}
