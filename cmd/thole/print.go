package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"thole/internal/text"
)

// withJSON gives a verb the --json flag.
func withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

func wantsJSON(cmd *cobra.Command) bool {
	wants, _ := cmd.Flags().GetBool("json") // A verb without the flag does not.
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

// say prints one line, in which nothing can steer the terminal.
func say(format string, args ...any) { fmt.Println(text.Line(fmt.Sprintf(format, args...))) }

// printList prints a listing: JSON if that was asked for, else a line for each item. On a terminal the
// columns, which header names with spaces between, are headed, aligned and coloured; elsewhere tabs part them.
func printList[T any](cmd *cobra.Command, items []T, header string, cells func(T) []any) error {
	if wantsJSON(cmd) {
		return printJSON(append([]T{}, items...))
	}
	rows := [][]string{strings.Fields(header)}
	for _, item := range items {
		var row []string
		for _, cell := range cells(item) {
			shown := text.Line(fmt.Sprint(cell))
			if shown == "" {
				shown = "-"
			}
			row = append(row, shown)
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

// styleOf colours the words by which listings tell a state.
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
