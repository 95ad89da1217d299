package view

import (
	"fmt"

	"thole/internal/api"
)

// markVerdict says on a session's row whether its files are the ones that were tested.
func markVerdict(row *api.Row, v *api.Verdict) {
	if v == nil {
		return
	}
	said, tone := fmt.Sprintf("%s %s", v.Task, v.Status), api.ToneDim
	tooltip := fmt.Sprintf("%s on exactly these files (run %d)", said, v.Run)
	if v.EditedSince {
		tooltip = fmt.Sprintf("%s (run %d), but the files have changed since it started", said, v.Run)
		said = when(v.Status == api.RunPassed, "edited since")
	} else if v.Status == api.RunFailed {
		tone = api.ToneFailed
	}
	row.Tooltip = lines(row.Tooltip, tooltip)
	if said != "" {
		row.Status = append(row.Status, spans(when(len(row.Status) > 0, " ")+said, tone)...)
	}
}
