package api

import "maps"

// ProcessSettings are what a program inherits from its parent, besides the environment.
type ProcessSettings struct {
	Umask int `json:"umask"`
	Nice  int `json:"nice"`
	// Limits are the resource limits, by the letter of their ulimit option.
	Limits map[string]ResourceLimit `json:"limits"`
}

// A ResourceLimit is one limit of setrlimit(2), in the system's units.
type ResourceLimit struct {
	Soft uint64 `json:"soft"`
	Hard uint64 `json:"hard"`
}

// Equal reports whether all the settings are the same.
func (s ProcessSettings) Equal(other ProcessSettings) bool {
	return s.Umask == other.Umask && s.Nice == other.Nice && maps.Equal(s.Limits, other.Limits)
}
