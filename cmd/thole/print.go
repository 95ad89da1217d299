package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"thole/internal/api"
	"thole/internal/text"
)

// withJSON gives a verb the --json flag.
func withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

func wantsJSON(cmd *cobra.Command) bool {
	wants, _ := cmd.Flags().GetBool("json") // It is false for a verb without the flag.
	return wants
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func printJSON(v any) error {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	if isTerminal(os.Stdout) {
		enc.SetIndent("", "  ")
	}
	if err := enc.Encode(v); err != nil {
		return err
	}
	_, err := os.Stdout.Write(text.JSON(out.Bytes()))
	return err
}

// show makes a call and prints its result: as JSON if that was asked for, and otherwise with describe.
func show[P, R any](cmd *cobra.Command, n need, method api.Method[P, R], params P, describe func(R)) error {
	result, err := call(cmd, n, method, params)
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(result)
	}
	describe(result)
	return nil
}

// showList calls a method that returns a list, and prints that with [printList].
func showList[P, T any](cmd *cobra.Command, method api.Method[P, []T], params P, header string, cells func(T) []any) error {
	items, err := call(cmd, starting, method, params)
	if err != nil {
		return err
	}
	return printList(cmd, items, header, cells)
}

// remark prints a message, unless it is empty, on standard error, where it stays out of a pipe.
func remark(message string) {
	if message != "" {
		fmt.Fprintln(os.Stderr, text.Lines(message))
	}
}

// say prints one line, without any control characters.
func say(format string, args ...any) { fmt.Println(text.Line(fmt.Sprintf(format, args...))) }

// printList prints a listing: JSON if that was asked for, else a line for each item. header names the columns,
// separated by spaces. A terminal gets an aligned, coloured table. Anything else gets tab-separated lines with no header.
func printList[T any](cmd *cobra.Command, items []T, header string, cells func(T) []any) error {
	if wantsJSON(cmd) {
		return printJSON(append([]T{}, items...))
	}
	rows := [][]string{strings.Fields(header)}
	for _, item := range items {
		var row []string
		for _, cell := range cells(item) {
			row = append(row, cmp.Or(text.Line(fmt.Sprint(cell)), "-"))
		}
		rows = append(rows, row)
	}
	out := bufio.NewWriter(os.Stdout)
	if isTerminal(os.Stdout) {
		writeTable(out, rows)
	} else {
		for _, row := range rows[1:] {
			fmt.Fprintln(out, strings.Join(row, "\t"))
		}
	}
	return out.Flush()
}

func writeTable(out *bufio.Writer, rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for n, row := range rows {
		for i, cell := range row {
			if style := styleOf(n == 0, cell); style != "" && os.Getenv("NO_COLOR") == "" {
				fmt.Fprintf(out, "\x1b[%sm%s\x1b[m", style, cell)
			} else {
				fmt.Fprint(out, cell)
			}
			if i < len(row)-1 {
				fmt.Fprint(out, strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell)+2))
			}
		}
		fmt.Fprintln(out)
	}
}

// styleOf returns the SGR parameters for a cell: bold for a header, and a colour for the name of a state.
func styleOf(header bool, cell string) string {
	if header {
		return "1"
	}
	switch cell {
	case "attention", "refused", "interrupted", "offline":
		return "1;33"
	case "failed", "exited":
		return "31"
	case "busy", "starting":
		return "36"
	case "running", "passed", "trusted":
		return "32"
	}
	return ""
}
