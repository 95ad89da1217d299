package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/text"
)

func eventsCmd() *cobra.Command {
	return &cobra.Command{
		Use: "events", Short: "Stream changes of state as JSON lines", Args: cobra.NoArgs,
		Example: "  thole events | grep --line-buffered attention",
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := stream(cmd, running, api.Events, api.None{}, func(event json.RawMessage) error {
				_, err := fmt.Printf("%s\n", text.JSON(event))
				return err
			})
			return err
		},
	}
}
