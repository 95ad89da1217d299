package socket

import (
	"errors"
	"net"
	"syscall"
	"testing"
)

// A crowdedSocket fails with each of its errors in turn, and then takes only two bytes with the descriptors.
type crowdedSocket struct {
	errs     []error
	data     string
	controls int
}

func (s *crowdedSocket) Write(p []byte) (int, error) {
	s.data += string(p)
	return len(p), nil
}

func (s *crowdedSocket) WriteMsgUnix(data, control []byte, _ *net.UnixAddr) (n, controlN int, err error) {
	if len(s.errs) > 0 {
		err, s.errs = s.errs[0], s.errs[1:]
		return 0, 0, &net.OpError{Op: "write", Err: err}
	}
	s.data, s.controls = s.data+string(data[:2]), s.controls+1
	return 2, len(control), nil
}

func TestSendFilesWaitsForRoom(t *testing.T) {
	for name, c := range map[string]struct {
		errs     []error
		want     error
		data     string
		controls int
	}{
		"short write":           {data: "hello", controls: 1},
		"nearly full, on macOS": {errs: []error{syscall.EMSGSIZE, syscall.EMSGSIZE}, data: "hello", controls: 1},
		"too many on their way": {errs: []error{syscall.ETOOMANYREFS}, data: "hello", controls: 1},
		"the peer leaves":       {errs: []error{syscall.EMSGSIZE, syscall.EPIPE}, want: syscall.EPIPE},
	} {
		s := &crowdedSocket{errs: c.errs}
		err := SendFiles(s, []byte("hello"), 0)
		if !errors.Is(err, c.want) || s.data != c.data || s.controls != c.controls {
			t.Errorf("%s: got %v and %+v", name, err, s)
		}
	}
}
