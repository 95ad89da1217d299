package install

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"thole/internal/command"
	"thole/internal/text"
)

// A connectionError says that an agent tried Thole's server and could not use it. Any other error of a
// check means that the check could not be made, which is no fault of the installation.
type connectionError struct{ reason string }

func (e connectionError) Error() string { return e.reason }

func notConnected(format string, args ...any) error {
	return connectionError{fmt.Sprintf(format, args...)}
}

func isNotConnected(err error) bool {
	_, ok := errors.AsType[connectionError](err)
	return ok
}

// checkListing is the check for an agent that has no structured output. It runs the command that
// lists the agent's servers, and looks for a line that matches one of the two patterns.
func (s installer) checkListing(ctx context.Context, connected, failed string, args ...string) error {
	said, err := command.Output(ctx, s.Env, append([]string{s.Program}, args...)...)
	if regexp.MustCompile(connected).MatchString(said) {
		return nil
	}
	answer := fmt.Sprintf("`%s %s` says: %s", s.Program, strings.Join(args, " "), text.Tail(said, command.MaxQuote))
	switch {
	case regexp.MustCompile(failed).MatchString(said):
		return connectionError{answer}
	case err != nil:
		return err
	}
	return errors.New(answer)
}
