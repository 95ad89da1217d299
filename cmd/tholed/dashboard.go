package main

import (
	"context"

	"thole/editor/dashboard"
	"thole/editor/view"
	"thole/internal/client"
	"thole/internal/home"
)

func showDashboard(ctx context.Context) error {
	dialer, err := client.Here()
	if err != nil {
		return err
	}
	thole, err := home.Beside("thole")
	if err != nil {
		return err
	}
	return dashboard.Run(ctx, dashboard.Options{Dialer: dialer, Thole: thole, Titles: view.Titles()})
}
