package checkpoint

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// noFetch keeps a partial clone from asking its remote for an object.
const noFetch = "GIT_NO_LAZY_FETCH=1"

// lacking returns the paths for which `git cat-file --batch-check` does not find the contents of both sides.
func lacking(check *exec.Cmd, changes map[string]difference) ([]string, error) {
	var asked, found []string
	var ids strings.Builder
	for path, d := range changes {
		for _, e := range []entry{d.from, d.to} {
			if e.mode != modeAbsent && e.mode != modeSubmodule {
				asked = append(asked, path)
				ids.WriteString(e.id + "\n")
			}
		}
	}
	if asked == nil {
		return nil, nil
	}
	check.Env = append(check.Env, noFetch)
	out, err := feed(check, ids.String())
	for i, line := range strings.Split(out, "\n") {
		if strings.HasSuffix(line, " missing") {
			found = append(found, asked[i])
		}
	}
	return found, err
}

// blobs reads recorded files, all through one git.
type blobs struct {
	cmd     *exec.Cmd
	asks    io.WriteCloser
	answers *bufio.Reader
}

func (f *folder) openBlobs(ctx context.Context) (*blobs, error) {
	cmd := f.joined(ctx, nil, "cat-file", "--batch")
	asks, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	return &blobs{cmd, asks, bufio.NewReader(answers)}, errors.Join(inErr, outErr, cmd.Start())
}

func (b *blobs) read(id string) ([]byte, error) {
	if _, err := fmt.Fprintln(b.asks, id); err != nil {
		return nil, err
	}
	header, err := b.answers.ReadString('\n')
	if err != nil {
		return nil, err
	}
	var size int
	if _, err := fmt.Sscanf(header, id+" blob %d", &size); err != nil {
		return nil, fmt.Errorf("git answered %q", header)
	}
	data := make([]byte, size+1) // A newline follows the contents.
	_, err = io.ReadFull(b.answers, data)
	return data[:size], err
}

func (b *blobs) close() {
	_, _ = b.asks.Close(), b.cmd.Wait() // A read has reported any failure that matters.
}
