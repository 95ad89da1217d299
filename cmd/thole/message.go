package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/text"
)

func messageCmd() *cobra.Command {
	cmd := &cobra.Command{Use: "message", Short: "See and change the messages that wait for agents", Example: "  thole message list"}
	cmd.AddCommand(
		withJSON(&cobra.Command{
			Use: "list", Short: "List the waiting messages of every session", Example: "  thole message list", Args: cobra.NoArgs, RunE: runMessageList,
		}),
		messageVerb("show ID", "Print a waiting message", "  thole message show 4", 1, runMessageShow),
		messageVerb("edit ID TEXT", "Replace a waiting message's text; - reads it from standard input",
			"  thole message edit 4 'cart.ts:12 is too slow'\n  thole message edit 4 - < review.md", 2, runMessageEdit),
		messageVerb("send ID", "Send a message now, unless the agent is asking a question", "  thole message send 4", 1, runMessageSend),
		messageVerb("remove ID", "Remove a waiting message", "  thole message remove 4", 1, runMessageRemove),
	)
	return cmd
}

// messageVerb makes a verb whose first argument is a message's id. run gets the other arguments.
func messageVerb(use, short, example string, count int, run func(*cobra.Command, api.MessageParams, []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: example, Args: cobra.ExactArgs(count),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil {
				return api.Errorf(api.CodeUsage, "%q is not a message's id; `thole message list` shows the ids", args[0])
			}
			return run(cmd, api.MessageParams{ID: api.MessageID(id)}, args[1:])
		},
	}
}

func runMessageList(cmd *cobra.Command, _ []string) error {
	return showList(cmd, api.MessageList, api.None{}, "ID PANE WAITS TITLE TEXT", func(m api.AgentMessage) []any {
		return []any{m.ID, m.Pane, m.Waits, m.Title, text.Shorten(m.Text, 60)}
	})
}

func runMessageShow(cmd *cobra.Command, p api.MessageParams, _ []string) error {
	all, err := call(cmd, starting, api.MessageList, api.None{})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(all, func(m api.AgentMessage) bool { return m.ID == p.ID })
	if i < 0 {
		return fmt.Errorf("message %d is not waiting; it may have been sent or removed", p.ID)
	}
	fmt.Println(text.Lines(all[i].Text))
	return nil
}

func runMessageEdit(cmd *cobra.Command, p api.MessageParams, args []string) (err error) {
	edit := api.EditMessageParams{ID: p.ID, Text: args[0]}
	if edit.Text == "-" {
		if edit.Text, err = readText(os.Stdin); err != nil {
			return err
		}
	}
	if err := edit.Validate(); err != nil { // JSON would silently replace bytes that are not UTF-8.
		return err
	}
	_, err = call(cmd, starting, api.MessageEdit, edit)
	return err
}

func runMessageSend(cmd *cobra.Command, p api.MessageParams, _ []string) error {
	told, err := call(cmd, starting, api.MessageSend, p)
	if err == nil && told.Message != 0 {
		return fmt.Errorf("message %d still waits: %s", p.ID, told.Waits.Explain())
	}
	return err
}

func runMessageRemove(cmd *cobra.Command, p api.MessageParams, _ []string) error {
	_, err := call(cmd, starting, api.MessageRemove, p)
	return err
}
