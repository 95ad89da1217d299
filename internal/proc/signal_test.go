package proc

import (
	"os"
	"testing"
)

func TestSignalRefusesIDsThatNameNoProcessOfOurs(t *testing.T) {
	for pid, refused := range map[int]bool{-1: true, 0: true, 1: true, os.Getpid(): false} {
		if err := Signal(pid, 0); (err != nil) != refused { // Signal 0 sends nothing.
			t.Errorf("process %d: %v", pid, err)
		}
	}
}
