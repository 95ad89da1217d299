package proc

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Only macOS uses this file. It is built everywhere, so that its tests run everywhere.

// parseProcargs reads the sysctl kern.procargs2, which holds argc, the program's path, padding, the arguments
// and the environment. More padding and the loader's own strings may follow.
func parseProcargs(data []byte) (argv, env []string) {
	const countSize = 4
	if len(data) < countSize {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(data[countSize:]), "\x00")
	rest = strings.TrimLeft(rest, "\x00")
	if rest == "" {
		return nil, nil
	}
	words := strings.Split(rest, "\x00")
	argc := min(int(binary.NativeEndian.Uint32(data)), len(words))
	// A program that has changed its title leaves empty strings before its environment.
	return words[:argc], slices.DeleteFunc(words[argc:], func(word string) bool { return word == "" })
}

// askLsof returns the TCP addresses on which the processes listen. It needs a limit, because lsof hangs on a
// network disk that does not answer.
func askLsof(program string, limit time.Duration, pids []int) ([]netip.AddrPort, error) {
	list := make([]string, len(pids))
	for i, pid := range pids {
		list[i] = strconv.Itoa(pid)
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var out []byte
	ended := make(chan error, 1)
	go func() {
		var err error
		out, err = Helper(ctx, "/", nil, program, "-nP", "-a", "-iTCP", "-sTCP:LISTEN", "-Ftn", "-p", strings.Join(list, ",")).Output()
		ended <- err
	}()
	select {
	case err := <-ended:
		// lsof exits with 1 if any of the processes does not listen.
		exit, exited := errors.AsType[*exec.ExitError](err)
		if err == nil || exited && exit.ExitCode() == 1 {
			return parseLsof(string(out)), nil
		}
		if ctx.Err() == nil {
			return nil, fmt.Errorf("running lsof: %w", err)
		}
	case <-ctx.Done(): // A process that waits for a disk may outlast its kill.
	}
	return nil, fmt.Errorf("lsof gave no answer in %v", limit)
}

// parseLsof reads the output of lsof -Ftn, in which each socket has a line for its type and one for its address.
func parseLsof(out string) (found []netip.AddrPort) {
	anywhere := "0.0.0.0"
	for field := range strings.FieldsSeq(out) {
		switch {
		case field == "tIPv4":
			anywhere = "0.0.0.0"
		case field == "tIPv6":
			anywhere = "[::]"
		case field[0] == 'n':
			addr, err := netip.ParseAddrPort(strings.Replace(field[1:], "*", anywhere, 1))
			if err == nil {
				found = append(found, addr)
			}
		}
	}
	return found
}
