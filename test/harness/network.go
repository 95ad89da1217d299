package harness

import (
	"io"
	"net"
	"os/exec"
	"sync"
)

// A Network connects a port on loopback to a server that is started for each connection. Tests can make
// it fail.
type Network struct {
	listener net.Listener
	tasks    sync.WaitGroup

	mu      sync.Mutex
	changed *sync.Cond
	// clientEnds holds the clients' ends of the open connections, and serverEnds holds the servers' pipes.
	clientEnds, serverEnds []io.Closer
	// After a cut, new connections fail. While mute, the server does not notice a cut. While frozen, no
	// data passes.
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
	n.clientEnds, n.serverEnds = append(n.clientEnds, conn), append(n.serverEnds, in, out)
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
	n.clientEnds = append(n.clientEnds, closer(conn.CloseRead))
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
			n.left -= size
			if n.left <= 0 {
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
	ends := n.clientEnds
	n.clientEnds = nil
	if !mute {
		ends, n.serverEnds = append(ends, n.serverEnds...), nil
	}
	for _, end := range ends {
		end.Close()
	}
}

// Cut breaks every connection, and lets no new one through until [Network.Mend].
func (n *Network) Cut() { n.change(func() { n.cutLocked(false) }) }

// CutAfter is [Network.Cut] once the server has sent so many more bytes.
func (n *Network) CutAfter(bytes int) { n.change(func() { n.left = bytes }) }

// CutUnheard is like [Network.Cut], but the server does not notice, as when a laptop moves to another network.
func (n *Network) CutUnheard() { n.change(func() { n.cutLocked(true) }) }

// Freeze delays all data until [Network.Mend], without either end being told.
func (n *Network) Freeze() { n.change(func() { n.frozen = true }) }

// Mend lets everything through again.
func (n *Network) Mend() { n.change(func() { n.cut, n.frozen = false, false }) }

// Direct passes the socket straight to each later server, so that no proxy affects a measurement.
func (n *Network) Direct() { n.change(func() { n.direct = true }) }
