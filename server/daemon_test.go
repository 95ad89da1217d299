package server

import (
	"context"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestTheStatusSaysWhenTheKeychainIsLocked(t *testing.T) {
	s := built(t, harness.New(t))
	for _, locked := range []bool{false, true} {
		s.lacksKeychain = func(context.Context) bool { return locked }
		status, err := s.status(t.Context(), api.Call{Caller: user}, api.None{})
		harness.Must(t, err)
		if strings.Contains(strings.Join(status.Notes, " "), "security unlock-keychain") != locked || len(status.Faults) > 0 {
			t.Errorf("with locked %t, the notes are %q and the faults %q", locked, status.Notes, status.Faults)
		}
	}
}
