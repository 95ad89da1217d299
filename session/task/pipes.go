package task

import (
	"bytes"
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// maxInPipe is the most that a pipe can hold.
const maxInPipe = 1 << 20

// orderFile says which stream was recorded last, and how many bytes of the other were recorded before that.
// With the recording's length, that tells the next daemon how much of each stream is recorded.
const orderFile = "order"

// pipes carry the output of a task whose caller has no terminal. They are named pipes in the follower's folder. The
// keeper holds them open, so the task does not notice when the daemon restarts.
type pipes struct {
	f *follower
	// ours has the daemon's end of each pipe: standard output, then standard error if that has its own pipe.
	ours    []*os.File
	stop    context.CancelFunc
	copying sync.WaitGroup

	mu sync.Mutex
	// recorded counts the recorded bytes of each stream, and last is the stream that was recorded last.
	recorded [2]int64
	last     int
	order    *os.File
}

// makePipes returns new pipes, and the files for the task's standard output and error. The caller must close those
// files.
func makePipes(f *follower) (_ *pipes, theirs []*os.File, err error) {
	for i := range f.Pipes {
		if err := makePipe(f.path("pipe", i)); err != nil {
			return nil, nil, err
		}
	}
	p, err := openPipes(f, 0)
	if err != nil {
		return nil, nil, err
	}
	for i := range 2 {
		end, err := openPipe(f.path("pipe", min(i, f.Pipes-1)), syscall.O_WRONLY)
		if err != nil {
			closeAll(append(theirs, p.ours...))
			return nil, nil, err
		}
		theirs = append(theirs, end)
	}
	return p, theirs, nil
}

// openPipes opens the daemon's ends of a run's pipes. recorded is the size of the run's recording so far.
func openPipes(f *follower, recorded int64) (*pipes, error) {
	p := &pipes{f: f, stop: func() {}}
	for i := range f.Pipes {
		// The pipe is opened for writing too, so that a read never sees the end of the file. The output ends with the pane.
		end, err := openPipe(f.path("pipe", i), syscall.O_RDWR|syscall.O_NONBLOCK)
		if err != nil {
			closeAll(p.ours)
			return nil, err
		}
		p.ours = append(p.ours, end)
	}
	order, _ := os.ReadFile(filepath.Join(f.dir, orderFile)) // There is none until standard error is used.
	if len(order) == 9 {
		p.last = int(order[0] & 1)
		p.recorded[1-p.last] = int64(binary.BigEndian.Uint64(order[1:]))
	}
	p.recorded[p.last] = recorded - p.recorded[1-p.last]
	return p, nil
}

func makePipe(path string) error {
	return os.NewSyscallError("mkfifo "+path, syscall.Mkfifo(path, 0o600))
}

// openPipe opens a named pipe with exactly these flags. os.OpenFile would change whether the file blocks.
func openPipe(path string, flags int) (*os.File, error) {
	fd, err := syscall.Open(path, flags|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// copy moves the task's output to the spools and the recording, until [pipes.pause].
func (p *pipes) copy(r *run) {
	var ctx context.Context
	ctx, p.stop = context.WithCancel(r.ts.ctx)
	for i, from := range p.ours {
		raw, _ := from.SyscallConn() // It fails only for a nil file.
		take := func(fd uintptr) bool { return p.f.spools[i].Take(int(fd)) > 0 }
		p.copying.Go(func() {
			for {
				p.f.grew.Notify()
				p.record(r, i)
				p.f.awaitRoom(ctx, r, i)
				if ctx.Err() != nil || raw.Read(take) != nil {
					return
				}
			}
		})
	}
}

// record adds what is new in a spool to the run's recording, and shows it in the pane.
func (p *pipes) record(r *run, stream int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	from := p.f.spools[stream]
	for size := from.Size(); p.recorded[stream] != size; {
		data, err := from.Read(p.recorded[stream])
		if err != nil { // A full disk had stopped the recording or the spool.
			p.recorded[stream] = size
			return
		}
		p.switchToLocked(stream)
		r.storeOutput(data)
		p.recorded[stream] += int64(len(data))
		size = max(size, p.recorded[stream])
		_ = r.ts.opts.Panes.Print(r.record().Pane, bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))) // The daemon may be stopping.
	}
}

// switchToLocked keeps [orderFile] up to date. A failure matters only if the daemon is then replaced.
func (p *pipes) switchToLocked(stream int) {
	if stream == p.last {
		return
	}
	if p.order == nil {
		p.order, _ = os.OpenFile(filepath.Join(p.f.dir, orderFile), os.O_WRONLY|os.O_CREATE, 0o600)
	}
	_, _ = p.order.WriteAt(binary.BigEndian.AppendUint64([]byte{byte(stream)}, uint64(p.recorded[p.last])), 0)
	p.last = stream
}

// drain spools what the pipes hold, without waiting for a process that the task left in the background.
func (p *pipes) drain() {
	for i, from := range p.ours {
		raw, _ := from.SyscallConn()       // It fails only for a nil file.
		_ = raw.Control(func(fd uintptr) { // A closed file holds nothing.
			for left, n := maxInPipe, 1; left > 0 && n > 0; left -= n {
				n = p.f.spools[i].Take(int(fd))
			}
		})
	}
}

// pause ends the copying. What the task prints from then on waits in the pipes.
func (p *pipes) pause() {
	p.stop()
	for _, f := range p.ours {
		_ = f.SetReadDeadline(time.Now()) // Every pipe takes deadlines.
	}
	p.copying.Wait()
}

// close records the rest of the output.
func (p *pipes) close(r *run) {
	p.pause()
	p.drain()
	for i := range p.ours {
		p.record(r, i)
	}
	closeAll(append(p.ours, p.order))
}
