package task

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
)

const (
	pipeRead = 64 << 10
	// maxInPipe is the most that a pipe can hold.
	maxInPipe = 1 << 20
)

// A follower is a caller who gets a run's output as it comes.
type follower struct {
	key    string
	chunks chan api.RunChunk
	gone   chan struct{}
	// late is what came after the task's process had gone, while the caller was not reading. It is
	// guarded by the run's writing lock until the run is done.
	late []api.RunChunk
}

func newFollower() *follower {
	return &follower{key: rand.Text(), chunks: make(chan api.RunChunk, 4), gone: make(chan struct{})}
}

// send holds the task up while the caller is not reading, as a pipe would, but not the run's end.
func (f *follower) send(r *run, p []byte, stderr bool) {
	chunk := api.RunChunk{Stdout: bytes.Clone(p)}
	if stderr {
		chunk = api.RunChunk{Stderr: chunk.Stdout}
	}
	for len(f.late) == 0 {
		select {
		case f.chunks <- chunk:
			return
		case <-f.gone:
			return
		case <-r.ts.ctx.Done():
			return
		case <-time.After(time.Second):
		}
		r.mu.Lock()
		pid := r.pid
		r.mu.Unlock()
		if !proc.Alive(pid) {
			break
		}
	}
	f.late = append(f.late, chunk)
}

// stream passes the output on until the run has ended.
func (f *follower) stream(ctx context.Context, call api.Call, r *run) error {
	defer close(f.gone)
	if call.Stream == nil {
		return errors.New("this connection cannot follow a run")
	}
	err := call.Stream(api.RunChunk{ID: r.record().ID, Key: f.key})
	for err == nil {
		select {
		case chunk := <-f.chunks:
			err = call.Stream(chunk)
		case <-ctx.Done():
			err = ctx.Err()
		case <-r.done:
			for len(f.chunks) > 0 && err == nil {
				err = call.Stream(<-f.chunks)
			}
			for i := 0; i < len(f.late) && err == nil; i++ {
				err = call.Stream(f.late[i])
			}
			return err
		}
	}
	return err
}

// Input is [api.RunInput].
func (ts *Tasks) Input(ctx context.Context, _ api.Call, p api.RunInputParams) (api.None, error) {
	r := ts.running(p.ID)
	switch {
	case r == nil || r.follower == nil || r.follower.key != p.Key:
		return api.None{}, fmt.Errorf("run %d takes no input from this caller; type in its pane", p.ID)
	case r.pipes != nil && p.End:
		return api.None{}, r.pipes.stdin.Close()
	case r.pipes != nil:
		_, err := r.pipes.stdin.Write(p.Data)
		return api.None{}, err
	case p.Resize != nil:
		return api.None{}, ts.opts.Panes.Resize(r.record().Pane, *p.Resize)
	}
	return api.None{}, ts.opts.Panes.Type(ctx, r.record().Pane, p.Data)
}

// pipes are the standard streams of a task whose caller has no terminal.
type pipes struct {
	// theirs are the task's three ends.
	theirs []*os.File
	stdin  *os.File
	// outputs has standard output, then standard error if that is apart.
	outputs []*os.File
	copying sync.WaitGroup
}

func openPipes(f api.Follow) (*pipes, error) {
	p := &pipes{}
	for i := range 3 {
		if i == 2 && f.Merged {
			p.theirs = append(p.theirs, p.theirs[1])
			break
		}
		read, write, err := os.Pipe()
		switch {
		case err != nil:
			p.closeTheirs()
			p.close()
			return nil, err
		case i == 0:
			p.theirs, p.stdin = append(p.theirs, read), write
		default:
			p.theirs, p.outputs = append(p.theirs, write), append(p.outputs, read)
		}
	}
	if !f.Input {
		p.stdin.Close()
	}
	return p, nil
}

func (p *pipes) closeTheirs() {
	for _, f := range p.theirs {
		f.Close()
	}
}

// copy hands the task's output to the run, and shows it in the pane, until [pipes.close].
func (p *pipes) copy(r *run, pane api.PaneID) {
	for i, from := range p.outputs {
		p.copying.Go(func() {
			drain(from, func(data []byte) {
				r.take(data, i == 1)
				_ = r.ts.opts.Panes.Print(pane, bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))) // The pane may have ended.
			})
		})
	}
}

// drain reads a pipe to its end, or after a deadline only what it then holds.
func drain(from *os.File, each func([]byte)) {
	buffer := make([]byte, pipeRead)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			break
		}
		each(buffer[:n])
	}
	if raw, err := from.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // It fails only on a closed file, which holds nothing.
			for left := maxInPipe; left > 0; {
				n, _ := syscall.Read(int(fd), buffer)
				if n <= 0 {
					return
				}
				each(buffer[:n])
				left -= n
			}
		})
	}
}

// close takes what the pipes hold, without waiting for a process that the task left in the background.
func (p *pipes) close() {
	for _, f := range p.outputs {
		_ = f.SetReadDeadline(time.Now()) // Every pipe takes deadlines.
	}
	p.copying.Wait()
	for _, f := range append(p.outputs, p.stdin) {
		f.Close()
	}
}
