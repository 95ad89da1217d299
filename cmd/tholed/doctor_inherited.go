package main

import (
	"context"
	"fmt"
	"strings"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/health"
	"thole/internal/home"
	"thole/internal/shellenv"
)

// diagnoseLimits checks whether the daemon or its keeper has a higher nice value or lower hard limits than the user's
// terminal. own has the terminal's settings.
func diagnoseLimits(ctx context.Context, h home.Home, own api.ProcessSettings) health.Finding {
	status, err := daemonStatus(ctx, h)
	if err != nil || status.Inherited.Limits == nil {
		return health.Note.Because("they cannot be checked until this version's daemon runs")
	}
	who, stuck := "daemon", stuckSettings(status.Inherited, own)
	if len(stuck) == 0 && status.KeeperInherited != nil {
		who, stuck = "keeper", stuckSettings(*status.KeeperInherited, own)
	}
	if len(stuck) == 0 {
		return health.OK.Because("the daemon's nice value and hard limits are no tighter than this terminal's")
	}
	return health.Note.Because("the %s was started with %s, and passes that on to all that it runs; run `thole daemon restart` here",
		who, strings.Join(stuck, " and "))
}

// stuckSettings describes the settings of a process that are tighter than own, and that it cannot undo.
func stuckSettings(theirs, own api.ProcessSettings) (stuck []string) {
	if theirs.Nice > own.Nice {
		stuck = append(stuck, fmt.Sprintf("a nice value of %d", theirs.Nice))
	}
	for _, r := range environ.Resources() {
		limit, known := theirs.Limits[r.Option]
		if known && limit.Hard < own.Limits[r.Option].Hard {
			stuck = append(stuck, fmt.Sprintf("a lower hard limit on %s (ulimit -%s)", r.Name, r.Option))
		}
	}
	return stuck
}

func diagnoseLoginShell(login *shellenv.Login) health.Finding {
	if err := login.Problem(); err != nil {
		return health.Note.Because("%s failed as an interactive login shell (%v), so what editors and agents start may lack your PATH; "+
			"correct its profile, or set shell in config.toml", login.Shell(), err)
	}
	return health.OK.Because("%s", login.Shell())
}
