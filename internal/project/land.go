package project

import (
	"errors"
	"io/fs"
)

// Land says how a session's work is landed.
type Land struct {
	// Check names the tasks that must pass. It is nil if the file does not say.
	Check *[]string `toml:"check"`
}

// ReadLand reads [land] from the thole.toml in dir itself. The error is a [*Mistake].
func ReadLand(dir string) (Land, error) {
	source, err := ReadText(dir, ConfigFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Land{}, err
	}
	config, err := configOf(source, "")
	return config.Land, err
}
