package home

import "os"

func machineID() string {
	if id, _ := os.ReadFile("/etc/machine-id"); len(id) > 0 {
		return string(id)
	}
	name, _ := os.Hostname() // Containers often have no machine id.
	return name
}
