package main

import (
	"encoding/json"
	"fmt"
	"os"

	"thole/internal/api"
	"thole/internal/environ"
)

// launchWith is [environ.LaunchVerb]. The keeper starts a pane through this verb if the pane's umask, nice value or
// limits differ from the keeper's own. launchWith returns only if it fails.
func launchWith(args []string) error {
	var settings api.ProcessSettings
	if len(args) < 3 || json.Unmarshal([]byte(args[0]), &settings) != nil {
		return api.Errorf(api.CodeUsage, "%s is for the keeper only; see `thole --help`", environ.LaunchVerb)
	}
	err := environ.ExecWith(settings, args[1], args[2:], os.Environ())
	return fmt.Errorf("starting %s: %w", args[2], err)
}
