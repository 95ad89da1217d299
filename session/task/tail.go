package task

import (
	"context"
	"strings"

	"thole/internal/api"
)

// followOutput streams a run's last lines, and then the lines that it adds, until it ends.
func (ts *Tasks) followOutput(ctx context.Context, call api.Call, p api.RunOutputParams) (api.RunReport, error) {
	quiet := call
	quiet.Stream = func(any) error { return nil }
	sent := 0
	for first := true; ; first = false {
		params := api.RunOutputParams{ID: p.ID}
		if !first {
			params.WaitSeconds = 0.2
		}
		report, err := ts.Output(ctx, quiet, params)
		if err != nil {
			return report, err
		}
		lines := strings.SplitAfter(report.Output, "\n")
		lines = lines[:len(lines)-1]
		if first && p.Lines > 0 {
			sent = max(0, len(lines)-p.Lines)
		}
		part := report
		part.Output = strings.Join(lines[min(sent, len(lines)):], "")
		sent = len(lines)
		if first || part.Output != "" {
			if err := call.Stream(part); err != nil {
				return report, err
			}
		}
		if report.Status != api.RunRunning {
			report.Output = ""
			return report, nil
		}
	}
}
