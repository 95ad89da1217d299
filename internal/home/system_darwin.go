package home

import "golang.org/x/sys/unix"

// machineID holds for one boot, which is as long as anything in the runtime folder matters. The host
// name would not do: it changes with the network.
func machineID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

func credentials(fd int) (Peer, error) {
	cred, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return Peer{}, err
	}
	pid, err := unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return Peer{UID: int(cred.Uid), PID: pid}, err
}
