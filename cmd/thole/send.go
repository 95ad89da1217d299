package main

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

func sendCmd() *cobra.Command {
	var params api.SendParams
	var wait bool
	cmd := &cobra.Command{
		Use: "send PANE TEXT", Short: "Type text and Enter in a pane; - reads the text from standard input",
		Example: "  thole send 3 'run the tests' --wait\n  thole send 3 - < prompt.md\n  thole send 3 -- --help",
	}
	cmd.Flags().BoolVar(&params.NoEnter, "no-enter", false, "do not press Enter")
	cmd.Flags().BoolVar(&wait, "wait", false, "return once the work that it starts is over")
	return onPane(cmd, 1, func(pane api.PaneTarget, args []string) (err error) {
		params.PaneTarget, params.Text = pane, args[0]
		if params.Text == "-" {
			if params.Text, err = readText(os.Stdin); err != nil {
				return err
			}
		}
		if _, err = callChecked(cmd, api.PaneSend, params); err == nil && wait {
			_, err = waitFor(cmd, api.WaitParams{PaneTarget: pane, For: api.PaneAtRest})
		}
		return err
	})
}

// readText reads the text to send. It drops a byte order mark, and a final newline,
// which would press Enter a second time. It stops once the text is too long to send.
func readText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, 2*api.MaxSend))
	text := strings.TrimPrefix(string(data), "\ufeff")
	if text, cut := strings.CutSuffix(text, "\n"); cut {
		return strings.TrimSuffix(text, "\r"), err
	}
	return text, err
}

func sendKeyCmd() *cobra.Command {
	cmd := &cobra.Command{
		Use: "send-key PANE KEY", Short: "Press a key in a pane", Long: "Press one of these keys in a pane:\n\n  " + api.Keys,
		Example: "  thole send-key 3 c-c",
	}
	return onPane(cmd, 1, func(pane api.PaneTarget, args []string) error {
		_, err := callChecked(cmd, api.PaneSendKey, api.KeyParams{PaneTarget: pane, Key: args[0]})
		return err
	})
}
