package harness

import (
	"io"
	"net"
	"os/exec"
	"sync"
)

// A Network leads from a port on loopback to a server that is started for each connection, and can be made to fail.
type Network struct {
	listener net.Listener
	tasks    sync.WaitGroup

	mu      sync.Mutex
	changed *sync.Cond
	// near has the clients' ends of the open connections, and far the servers' inputs.
	near, far []io.Closer
	// After a cut, nothing connects. While mute, the server hears of no cut. While frozen, nothing passes.
	cut, mute, frozen, direct bool
	// left, if positive, is how many more bytes the servers may send before a cut.
	left int
}

func listen(t T, server func() *exec.Cmd) *Network {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	n := &Network{listener: listener}
	n.changed = sync.NewCond(&n.mu)
	n.tasks.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			if err := n.connect(conn.(*net.TCPConn), server()); err != nil {
				t.Errorf("starting a server: %v", err)
			}
		}
	})
	t.Cleanup(func() {
		listener.Close()
		n.Cut()
		n.tasks.Wait()
	})
	return n
}

func (n *Network) connect(conn *net.TCPConn, server *exec.Cmd) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.cut {
		return conn.Close()
	}
	if n.direct {
		return n.handOverLocked(conn, server)
	}
	in, err := server.StdinPipe()
	if err != nil {
		return err
	}
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return err
	}
	n.near, n.far = append(n.near, conn), append(n.far, in, out)
	n.tasks.Go(func() {
		n.carry(in, conn, false)
		n.mu.Lock()
		defer n.mu.Unlock()
		if !n.mute {
			in.Close()
		}
	})
	n.tasks.Go(func() {
		n.carry(conn, out, true)
		conn.Close()
		_, _ = io.Copy(io.Discard, out)
		_ = server.Wait() // It fails when it is cut off.
	})
	return nil
}

type closer func() error

func (c closer) Close() error { return c() }

func (n *Network) handOverLocked(conn *net.TCPConn, server *exec.Cmd) error {
	file, err := conn.File()
	if err != nil {
		return err
	}
	defer file.Close()
	server.Stdin, server.Stdout = file, file
	if err := server.Start(); err != nil {
		return err
	}
	n.near = append(n.near, closer(conn.CloseRead))
	n.tasks.Go(func() {
		defer conn.Close()
		_ = server.Wait() // It fails when it is cut off.
	})
	return nil
}

func (n *Network) carry(to io.Writer, from io.Reader, counted bool) {
	for buf := make([]byte, 64<<10); ; {
		size, err := from.Read(buf)
		n.mu.Lock()
		for n.frozen {
			n.changed.Wait()
		}
		if counted && n.left > 0 {
			if n.left -= size; n.left <= 0 {
				n.cutLocked(false)
			}
		}
		n.mu.Unlock()
		if _, failed := to.Write(buf[:size]); failed != nil || err != nil {
			return
		}
	}
}

func (n *Network) change(f func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	f()
	n.changed.Broadcast()
}

func (n *Network) cutLocked(mute bool) {
	n.cut, n.mute, n.frozen = true, mute, false
	ends := n.near
	if n.near = nil; !mute {
		ends, n.far = append(ends, n.far...), nil
	}
	for _, end := range ends {
		end.Close()
	}
}

// Cut breaks every connection, and lets no new one through until [Network.Mend].
func (n *Network) Cut() { n.change(func() { n.cutLocked(false) }) }

// CutAfter is [Network.Cut] once the server has sent so many more bytes.
func (n *Network) CutAfter(bytes int) { n.change(func() { n.left = bytes }) }

// CutUnheard is [Network.Cut] with no word to the server, as when a laptop moves to another network.
func (n *Network) CutUnheard() { n.change(func() { n.cutLocked(true) }) }

// Freeze holds everything back until [Network.Mend], with no word to either end.
func (n *Network) Freeze() { n.change(func() { n.frozen = true }) }

// Mend lets everything through again.
func (n *Network) Mend() { n.change(func() { n.cut, n.frozen = false, false }) }

// Direct gives each later server its socket itself, so that a measurement has nothing in between.
func (n *Network) Direct() { n.change(func() { n.direct = true }) }
