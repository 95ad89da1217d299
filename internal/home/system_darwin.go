package home

import "golang.org/x/sys/unix"

// machineID changes at each boot. That is enough, because nothing in the runtime folder outlasts a reboot.
// The host name is no use here, because it changes with the network.
func machineID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}
