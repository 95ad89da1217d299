package home

import (
	"os"

	"golang.org/x/sys/unix"
)

func machineID() string {
	if id, _ := os.ReadFile("/etc/machine-id"); len(id) > 0 {
		return string(id)
	}
	name, _ := os.Hostname() // Containers often have no machine id.
	return name
}

func credentials(fd int) (Peer, error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return Peer{}, err
	}
	return Peer{UID: int(cred.Uid), PID: int(cred.Pid)}, nil
}
