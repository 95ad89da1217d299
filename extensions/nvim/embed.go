// Package nvim carries the Neovim plugin inside the program, so that installing it needs no checkout.
package nvim

import "embed"

// Plugin is the plugin's folder as it belongs on Neovim's runtime path.
//
//go:embed doc lua plugin syntax
var Plugin embed.FS
