package spool

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"thole/test/harness"
)

func readFrom(t *testing.T, s *Spool, position int64) (all []byte) {
	t.Helper()
	for {
		data, err := s.Read(position + int64(len(all)))
		harness.Must(t, err)
		if len(data) == 0 {
			return all
		}
		all = append(all, data...)
	}
}

func TestAStreamIsWholeInFilesAndInMemory(t *testing.T) {
	data := bytes.Repeat([]byte("0123456789a"), 3*segmentBytes/11)
	for _, folderGoes := range []bool{false, true} {
		dir := t.TempDir()
		s := New(filepath.Join(dir, "out"))
		defer s.Close()
		s.Append(data[:segmentBytes-3])
		if folderGoes {
			harness.Must(t, os.RemoveAll(dir))
		}
		var pipe [2]int
		harness.Must(t, syscall.Pipe(pipe[:]))
		defer syscall.Close(pipe[0])
		defer syscall.Close(pipe[1])
		_, err := syscall.Write(pipe[1], data[segmentBytes-3:][:10])
		harness.Must(t, err)
		if taken := s.Take(pipe[0]) + s.Take(pipe[0]) + s.Take(pipe[0]); taken != 10 {
			t.Fatalf("took %d bytes of 10", taken)
		}
		s.Append(data[segmentBytes+7:])
		if !bytes.Equal(readFrom(t, s, 0), data) {
			t.Errorf("folder gone %v: the stream differs", folderGoes)
		}
		const kept = 2*segmentBytes + 5
		s.Forget(kept)
		if !folderGoes {
			s, err = Open(filepath.Join(dir, "out"))
			harness.Must(t, err)
			defer s.Close()
		}
		if !bytes.Equal(readFrom(t, s, kept), data[kept:]) {
			t.Errorf("folder gone %v: the kept part differs", folderGoes)
		}
		for _, position := range []int64{-1, 0, segmentBytes, int64(len(data)) + 1} {
			if _, err := s.Read(position); !errors.Is(err, ErrGone) {
				t.Errorf("folder gone %v: reading at %d gave %v", folderGoes, position, err)
			}
		}
	}
}
