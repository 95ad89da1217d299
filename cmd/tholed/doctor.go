package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"thole/internal/home"
	"thole/internal/text"
	"thole/mcp/install"
)

// doctor is `thole doctor`, in the caller's environment. It fails if anything is at fault.
func doctor(ctx context.Context, h home.Home, args []string) error {
	setup, err := setupHere(h)
	if err != nil {
		return err
	}
	findings, faults := install.Diagnose(ctx, setup), 0
	asJSON := slices.Contains(args, "--json")
	for _, f := range findings {
		if f.Verdict == install.Fault {
			faults++
		}
		if !asJSON {
			fmt.Printf("%-5s  %-11s  %s\n", f.Verdict, f.Subject, text.Line(f.Detail))
		}
	}
	if asJSON {
		err = json.NewEncoder(os.Stdout).Encode(findings)
	}
	if faults > 0 {
		return fmt.Errorf("found %s", text.Count(faults, "fault"))
	}
	return err
}
