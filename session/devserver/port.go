package devserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"syscall"

	"thole/internal/api"
	"thole/internal/store"
)

// The range of ports for servers starts above the default ports of tools and the ports that browsers refuse. It ends
// below the ports that the system hands to outgoing connections.
const (
	firstPort = 20000
	portCount = 12000
	// inspectorPort is the port of Node's debugger, which starts listening before the server does.
	inspectorPort = 9229
)

// printedAddress matches a URL in a server's output. Vite, Next.js, Astro, Angular and others put the label Local before
// the one that is meant for people.
var printedAddress = regexp.MustCompile(`(Local:? +)?(https?)://([^\s/]+):(\d+)(/[\w./~-]*)?`)

// reserve gives a server a free port that no other server has, and returns the id of the server's row. It first tries
// the port usual, unless that is 0. It then searches the range from a port that depends on the session and the name, so
// that the daemons of different users seldom choose the same port.
func (s *Servers) reserve(ctx context.Context, session api.Session, name string, usual int) (id int64, port int, err error) {
	first := int(crc32.ChecksumIEEE([]byte(session.Dir+"\x00"+name)) % portCount)
	for try := range 1 + portCount {
		port = usual
		if try > 0 {
			port = firstPort + (first+try-1)%portCount
		}
		if port == 0 || !portFree(port) {
			continue
		}
		ids, err := store.Column[int64](ctx, s.DB, `INSERT INTO servers (session_id, name, port)
			SELECT ?1, ?2, ?3 WHERE NOT EXISTS (SELECT 1 FROM servers WHERE port = ?3)
			ON CONFLICT (session_id, name) DO UPDATE SET port = ?3 RETURNING id`, session.ID, name, port)
		if err != nil {
			return 0, 0, fmt.Errorf("reserving a port: %w", err)
		}
		if len(ids) > 0 {
			return ids[0], port, nil
		}
	}
	return 0, 0, fmt.Errorf("no port from %d to %d is free; close some sessions", firstPort, firstPort+portCount-1)
}

func portFree(port int) bool {
	return !slices.ContainsFunc([]netip.Addr{
		netip.IPv4Unspecified(), netip.IPv6Unspecified(), netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback(),
	}, func(addr netip.Addr) bool { return inUse(addr, port) })
}

// inUse tries to bind the address as a server would. It never listens, and connects to nothing.
func inUse(addr netip.Addr, port int) bool {
	family, sockaddr := syscall.AF_INET6, syscall.Sockaddr(&syscall.SockaddrInet6{Port: port, Addr: addr.As16()})
	if addr.Is4() {
		family, sockaddr = syscall.AF_INET, &syscall.SockaddrInet4{Port: port, Addr: addr.As4()}
	}
	syscall.ForkLock.RLock() // No child may inherit the socket.
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(family, syscall.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(fd)
	_ = syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) // Closed connections do not count.
	return errors.Is(syscall.Bind(fd, sockaddr), syscall.EADDRINUSE)
}

// An endpoint is where a server can be reached.
type endpoint struct {
	ports []int
	// port is the port in address.
	port    int
	address string
}

// A printedURL is what a server's output says about one of its ports.
type printedURL struct{ scheme, host, path string }

// locate picks a server's address from its listeners and from printed, which is the start of its output. It prefers, in
// this order: a port that the output labels as Local, the port that the server was given, the first port in the output,
// and the lowest port.
func locate(listeners []netip.AddrPort, given int, printed []byte) (e endpoint) {
	for _, l := range listeners {
		e.ports = append(e.ports, int(l.Port()))
	}
	e.ports = slices.Compact(e.ports)
	var labelled, named []int
	urls := map[int]printedURL{}
	for _, match := range printedAddress.FindAllStringSubmatch(string(printed), -1) {
		port, _ := strconv.Atoi(match[4])
		named = append(named, port)
		switch _, known := urls[port]; {
		case match[1] != "" && !slices.Contains(labelled, port):
			labelled = append(labelled, port)
			urls[port] = printedURL{match[2], match[3], match[5]}
		case !known:
			urls[port] = printedURL{scheme: match[2], host: match[3]}
		}
	}
	if slices.Contains(labelled, given) {
		labelled = nil
	}
	for _, port := range slices.Concat(labelled, []int{given}, named, e.ports) {
		i := slices.IndexFunc(listeners, func(l netip.AddrPort) bool { return int(l.Port()) == port })
		if i < 0 || port == inspectorPort {
			continue
		}
		url, name := urls[port], host(listeners, listeners[i])
		// Cookies and sign-in redirects depend on the host name. So if the server calls itself localhost, that name
		// is used, unless it would reach another program.
		if name == "::1" && url.host == "localhost" && !inUse(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port) {
			name = url.host
		}
		e.port, e.address = port, cmp.Or(url.scheme, "http")+"://"+net.JoinHostPort(name, strconv.Itoa(port))
		if url.path != "/" {
			e.address += url.path
		}
		break
	}
	return e
}

// host returns the host name for l, the first listener on its port. It is localhost if that is sure to reach l.
func host(listeners []netip.AddrPort, l netip.AddrPort) string {
	addr := l.Addr().Unmap()
	if addr == netip.IPv6Unspecified() {
		return "localhost"
	}
	if addr != netip.IPv4Unspecified() && addr.String() != "127.0.0.1" {
		return addr.String()
	}
	ownsIPv6 := slices.ContainsFunc(listeners, func(other netip.AddrPort) bool { return other.Port() == l.Port() && other.Addr().Is6() })
	if !ownsIPv6 && inUse(netip.IPv6Loopback(), int(l.Port())) {
		return "127.0.0.1"
	}
	return "localhost"
}
