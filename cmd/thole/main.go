// Thole is the command line. It sends calls to the daemon and prints the answers, and decides nothing itself.
package main

import (
	"errors"
	"fmt"
	"os"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/text"
)

// An exitCode ends the program with that code and no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func main() {
	if len(os.Args) > 1 && os.Args[1] == hookVerb {
		runHook(os.Args[2:])
		return
	}
	var err error
	switch {
	case len(os.Args) > 1 && os.Args[1] == environ.LaunchVerb:
		err = launchWith(os.Args[2:])
	case len(os.Args) > 1 && os.Args[1] == api.HelperVerb:
		err = becomeTholed(os.Args[1:]...)
	default:
		err = execute()
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "thole:", text.Lines(err.Error()))
		os.Exit(int(api.CodeOf(err)))
	}
}
