package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

func newCmd() *cobra.Command {
	var params api.NewPaneParams
	var size string
	cmd := &cobra.Command{
		Use: "new [flags] [-- COMMAND...]", Short: "Start a pane here, by default with your shell, and print its id",
		Example: "  thole new -- claude\n  thole attach \"$(thole new --size 120x40)\"",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if params.Size, err = parseSize(size); err != nil {
				return err
			}
			params.Command = args
			if slices.ContainsFunc(args, func(arg string) bool { return !utf8.ValidString(arg) }) {
				return errors.New("an argument is not UTF-8, and would be changed on the way; start a script that holds it")
			}
			pane, err := call(cmd, starting, api.PaneNew, params)
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(pane)
			}
			_, err = fmt.Println(idOn(pane.Host, pane.ID))
			return err
		},
	}
	cmd.Flags().SetInterspersed(false) // Flags after the command belong to the command.
	cmd.Flags().StringVar(&size, "size", "200x50", "columns x rows, until a terminal attaches")
	cmd.Flags().StringVar(&params.Title, "title", "", "a fixed title, in place of the program's")
	return withJSON(cmd)
}

func parseSize(s string) (api.Size, error) {
	left, right, _ := strings.Cut(s, "x")
	cols, colsErr := strconv.Atoi(left)
	rows, rowsErr := strconv.Atoi(right)
	if colsErr != nil || rowsErr != nil {
		return api.Size{}, api.Errorf(api.CodeUsage, "%q is not a size; write columns and rows, such as 200x50", s)
	}
	size := api.Size{Cols: cols, Rows: rows}
	return size, size.Check()
}
