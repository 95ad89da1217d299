package api

import (
	"fmt"
	"strings"
)

// A SharedServer is a program such as tmux that a pane started, and that is left running when the pane ends.
type SharedServer struct {
	Name string `json:"name"`
	PID  int    `json:"pid"`
}

// SharedServers is a list of [SharedServer] values.
type SharedServers []SharedServer

// Sentence tells the user which servers were left. It is empty if there are none.
func (servers SharedServers) Sentence() string {
	if len(servers) == 0 {
		return ""
	}
	names := make([]string, len(servers))
	for i, s := range servers {
		names[i] = fmt.Sprintf("%s (process %d)", s.Name, s.PID)
	}
	return "Shared servers left running: " + strings.Join(names, ", ") + "."
}

// Killed is the result of [PaneKill].
type Killed struct {
	Left SharedServers `json:"left_running,omitempty"`
	// Message says the same in words.
	Message string `json:"message,omitempty"`
}
