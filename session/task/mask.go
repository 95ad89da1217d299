package task

import (
	"slices"

	"thole/internal/api"
	"thole/internal/output"
	"thole/internal/secret"
	"thole/session/task/history"
)

// maskRun masks a run's command and reason. That must happen before they are shortened, which could cut a secret value
// in two.
func maskRun(m *secret.Masker, r api.Run) api.Run {
	r.Command, r.Reason = m.Text(r.Command), m.Shortened(r.Reason)
	return r
}

// maskRecord masks a run and its output, before either is searched or cut.
func maskRecord(m *secret.Masker, record history.Record, printed string) (history.Record, string) {
	if m == nil {
		return record, printed
	}
	masked := output.Mask(m, printed, cutOff(record.Run))
	record.Run, record.Errors = maskRun(m, record.Run), slices.Clone(record.Errors)
	if masked != printed && len(record.Errors) > 0 {
		// The stored messages were cut from unmasked lines, so they are found again. That fails if a file's path
		// contains a secret value, since the path is then masked.
		if found := findLocations(masked, record.SessionDir, record.Dir); len(found) > 0 {
			record.Errors = found
		}
	}
	for i, at := range record.Errors {
		record.Errors[i].Message = m.Shortened(at.Message)
	}
	return record, masked
}

// cutOff reports whether a run's output may stop in the middle of a secret value.
func cutOff(r api.Run) bool { return r.Status != api.RunPassed && r.Status != api.RunFailed }
