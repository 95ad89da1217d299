package git

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// ObjectEnv returns the variables that make git write its objects to one folder, and also read those in the others.
func ObjectEnv(folder string, others ...string) []string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	var quoted []string
	for _, other := range others {
		quoted = append(quoted, `"`+escape.Replace(other)+`"`) // The quotes allow a colon in a path.
	}
	return []string{"GIT_OBJECT_DIRECTORY=" + folder, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strings.Join(quoted, ":")}
}

// Blobs reads the contents of many files through one git process.
type Blobs struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
}

// OpenBlobs starts a [Command] for `git cat-file --batch`.
func OpenBlobs(cmd *exec.Cmd) (*Blobs, error) {
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	return &Blobs{cmd, stdin, bufio.NewReader(stdout)}, errors.Join(inErr, outErr, cmd.Start())
}

// Read returns the blob that has an id.
func (b *Blobs) Read(id string) ([]byte, error) {
	if _, err := fmt.Fprintln(b.stdin, id); err != nil {
		return nil, err
	}
	header, err := b.stdout.ReadString('\n')
	if err != nil {
		return nil, err
	}
	var size int
	if _, err := fmt.Sscanf(header, id+" blob %d", &size); err != nil {
		return nil, fmt.Errorf("git answered %q", header)
	}
	data := make([]byte, size+1) // A newline follows the contents.
	_, err = io.ReadFull(b.stdout, data)
	return data[:size], err
}

// Close ends the git process.
func (b *Blobs) Close() {
	_, _ = b.stdin.Close(), b.cmd.Wait() // A read has reported any failure that matters.
}
