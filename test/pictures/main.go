// Pictures takes the README's pictures from the real programs, on a throw-away home. `make pictures` runs it.
package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"thole/test/harness"
)

// pictures has, by name, the functions that set a scene and return it as a PNG.
func pictures() map[string]func(harness.T) []byte {
	return map[string]func(harness.T) []byte{
		"agents-neovim": agentsInNeovim,
		"agents-vscode": agentsInVSCode,
		"dashboard":     dashboard,
		"neovim":        neovim,
		"vscode":        visualStudioCode,
	}
}

func main() {
	all, names := pictures(), os.Args[1:]
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(all))
	}
	for _, name := range names {
		if code := harness.Perform(func(t harness.T) {
			if all[name] == nil {
				t.Fatalf("there is no picture %q, only %v", name, slices.Sorted(maps.Keys(all)))
			}
			path := filepath.Join(harness.Root(), "docs", "images", name+".png")
			harness.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
			harness.Must(t, os.WriteFile(path, all[name](t), 0o644))
			fmt.Println(path)
		}); code != 0 {
			os.Exit(code)
		}
	}
}
