package main

import (
	"os"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/client/attach"
)

func captureCmd() *cobra.Command {
	var params api.CaptureParams
	cmd := &cobra.Command{
		Use: "capture PANE", Short: "Print a pane's last lines as text", Example: "  thole capture 3 --lines 40\n  thole capture 3 --screen --color",
	}
	cmd.Flags().IntVar(&params.Lines, "lines", api.DefaultCaptureLines, "how many lines, at most 10000")
	cmd.Flags().BoolVar(&params.Screen, "screen", false, "print only the visible rows")
	cmd.Flags().BoolVar(&params.Color, "color", false, "keep colours and styles")
	cmd.MarkFlagsMutuallyExclusive("lines", "screen")
	return onPane(cmd, 0, func(pane api.PaneTarget, _ []string) error {
		params.PaneTarget = pane
		if params.Lines == 0 {
			return api.Errorf(api.CodeUsage, "cannot capture 0 lines; ask for 1 to %d", api.MaxCaptureLines)
		}
		if err := params.Validate(); err != nil {
			return err
		}
		conn, err := dial(cmd, running, api.ConnAttach)
		if err != nil {
			return err
		}
		return attach.Capture(conn.In, conn, params, os.Stdout)
	})
}
